package io.evenkeel.app.roles;

import io.evenkeel.api.HostPort;
import picocli.CommandLine.Option;

/** The flags of a worker. */
final class WorkerOptions {
    @Option(names = "--xds", paramLabel = "HOST:PORT", description = "Where to serve xDS. Default: ${DEFAULT-VALUE}.")
    HostPort xds = new HostPort("127.0.0.1", 18000);
}
