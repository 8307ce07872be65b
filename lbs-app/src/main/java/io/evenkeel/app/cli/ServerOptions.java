package io.evenkeel.app.cli;

import io.evenkeel.api.HostPort;
import java.util.Optional;
import picocli.CommandLine.Option;

/** The flags with which an operator's command finds a server. */
public final class ServerOptions {
    @Option(names = "--http", paramLabel = "HOST:PORT", description = "The server to ask. Default: ${DEFAULT-VALUE}.")
    private HostPort http = new HostPort("127.0.0.1", 18080);

    public ApiClient connect() {
        return new RemoteApi(http, Optional.empty(), Optional.empty());
    }
}
