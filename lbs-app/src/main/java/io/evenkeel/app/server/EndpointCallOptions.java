package io.evenkeel.app.server;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.sources.orca.OrcaSource;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say how a worker calls endpoints, for their load or their health. */
public final class EndpointCallOptions {
    private static final int DEFAULT_MAX_POLLED = 10_000;

    @Option(
            names = "--endpoint-tls-ca",
            paramLabel = "FILE",
            description = "Who signs the endpoints that are scraped or probed over TLS (PEM). Default: --tls-ca.")
    private @Nullable Path authority;

    @Option(
            names = "--max-polled-endpoints",
            paramLabel = "N",
            description = "The most endpoints to scrape, and the most to probe. Default: ${DEFAULT-VALUE}.")
    private int maxPolled = DEFAULT_MAX_POLLED;

    @Option(
            names = "--orca-tls-ca",
            paramLabel = "FILE",
            description =
                    "Who signs the endpoints that are asked for ORCA reports over TLS (PEM). Default: --endpoint-tls-ca.")
    private @Nullable Path orcaAuthority;

    @Option(
            names = "--orca-max-streams",
            paramLabel = "N",
            description = "The most endpoints to ask for ORCA reports at once. Default: ${DEFAULT-VALUE}.")
    private int maxStreams = OrcaSource.DEFAULT_MAX_STREAMS;

    Optional<Path> authority() {
        return Optional.ofNullable(authority);
    }

    Optional<Path> orcaAuthority() {
        return Optional.ofNullable(orcaAuthority);
    }

    int maxPolled() {
        return count("--max-polled-endpoints", maxPolled);
    }

    int maxStreams() {
        return count("--orca-max-streams", maxStreams);
    }

    private static int count(String flag, int value) {
        if (value < 0) {
            throw new InvalidValueException(flag, value, "0 or more");
        }
        return value;
    }
}
