package io.evenkeel.app.cli.remote;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.net.InetAddresses;
import io.evenkeel.transport.process.Failure;
import io.evenkeel.transport.process.FlagConverter;
import java.io.IOException;
import java.net.ServerSocket;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class HttpOptionsTest {
    @Test
    void aFrozenServerIsNotBlamedOnTheFlags() throws IOException {
        // The kernel takes connections for a process that is stopped.
        try (ServerSocket frozen = new ServerSocket(0, 1, InetAddresses.forString("127.0.0.1"))) {
            HttpOptions options = new HttpOptions();
            FlagConverter.registerAll(new CommandLine(options)).parseArgs("--http=127.0.0.1:" + frozen.getLocalPort());

            try (ApiClient api = options.dial(Duration.ofMillis(100))) {
                assertThatThrownBy(() -> api.get("/v1/status"))
                        .isInstanceOf(Failure.class)
                        .hasMessageContaining("did not answer in time");
            }
        }
    }
}
