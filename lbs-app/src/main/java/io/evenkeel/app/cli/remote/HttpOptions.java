package io.evenkeel.app.cli.remote;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.api.HostPort;
import io.evenkeel.transport.access.CredentialOptions;
import io.evenkeel.transport.access.CredentialReloader;
import io.evenkeel.transport.access.Credentials;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags with which an operator's command finds a running server. */
public class HttpOptions {
    /** For answers that come from memory. Someone who was paged is waiting, and could ask another server. */
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    @Option(names = "--http", paramLabel = "HOST:PORT", description = "The server to ask. Default: ${DEFAULT-VALUE}.")
    private HostPort http = new HostPort("127.0.0.1", 18080);

    @Mixin
    private CredentialOptions credentials = new CredentialOptions();

    public final JsonNode get(String uri) {
        return dial(TIMEOUT).get(uri);
    }

    /** Gives up within seconds on a server that hangs, and still waits for one that is only slow. */
    public final JsonNode getPromptly(String uri) {
        return dial(TIMEOUT).getWhileAlive(uri);
    }

    /** For many requests. */
    public final ApiClient connect() {
        return dial(TIMEOUT);
    }

    final RemoteApi dial(Duration timeout) {
        // A reloader starts logging and metrics, which a command has no other use for.
        Credentials given = credentials.isEmpty()
                ? Credentials.NONE
                : credentials.load(new CredentialReloader(new SimpleMeterRegistry()));
        return new RemoteApi(http, given, timeout);
    }
}
