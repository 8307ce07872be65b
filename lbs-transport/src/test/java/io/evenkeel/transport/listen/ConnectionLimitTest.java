package io.evenkeel.transport.listen;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.HostPort;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ConnectionLimitTest {
    @Test
    void aFloodOfOneListenerLeavesAnotherItsShare() {
        ConnectionLimit limit = new ConnectionLimit(100);

        assertThat(admitted(limit, "--xds", 500)).isEqualTo(100);
        assertThat(admitted(limit, "--http", 500)).isEqualTo(ConnectionLimit.ASSURED);
        assertThat(limit.refused()).isEqualTo(1000 - limit.open());
    }

    private static long admitted(ConnectionLimit limit, String flag, int tries) {
        ListenAddress listener = ListenAddress.unguarded(flag, new HostPort("127.0.0.1", 0), false);
        return IntStream.range(0, tries).filter(i -> limit.admit(listener)).count();
    }
}
