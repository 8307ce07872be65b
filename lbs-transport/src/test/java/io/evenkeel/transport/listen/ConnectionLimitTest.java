package io.evenkeel.transport.listen;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.HostPort;
import io.evenkeel.api.memory.MemoryBudget;
import io.evenkeel.api.memory.MemoryBudget.Share;
import io.evenkeel.api.memory.MemoryCosts;
import io.evenkeel.transport.listen.ConnectionLimit.Admission;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ConnectionLimitTest {
    @Test
    void aFloodOfOneListenerLeavesAnotherItsShare() {
        ConnectionLimit limit = new ConnectionLimit(100, new MemoryBudget(Share.CLIENTS, () -> Long.MAX_VALUE));

        assertThat(admitted(limit, "--xds", 500)).isEqualTo(100 + ConnectionLimit.SPARE);
        assertThat(admitted(limit, "--http", 500)).isEqualTo(ConnectionLimit.SPARE);
        assertThat(limit.refused()).isEqualTo(1000 - limit.open());
    }

    @Test
    void connectionsEndWithTheirMemoryAndGiveItBack() {
        MemoryBudget memory = new MemoryBudget(Share.CLIENTS, () -> 100 * MemoryCosts.CONNECTION);
        ConnectionLimit limit = new ConnectionLimit(1000, memory);

        assertThat(admitted(limit, "--xds", 500)).isEqualTo(100 + ConnectionLimit.SPARE);
        limit.release(listener("--xds"), Admission.ORDINARY);

        assertThat(admitted(limit, "--xds", 500)).isEqualTo(1);
        assertThat(admitted(limit, "--http", 500)).isEqualTo(ConnectionLimit.SPARE);
    }

    private static ListenAddress listener(String flag) {
        return new ListenAddress(
                flag, new HostPort("127.0.0.1", 0), new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    }

    private static long admitted(ConnectionLimit limit, String flag, int tries) {
        ListenAddress listener = listener(flag);
        return IntStream.range(0, tries)
                .filter(i -> limit.admit(listener) != Admission.REFUSED)
                .count();
    }
}
