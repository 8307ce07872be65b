package io.evenkeel.transport.access;

import io.evenkeel.api.InvalidValueException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that give a process, server or command, its own credentials. */
public final class CredentialOptions {
    @Option(
            names = "--tls-cert",
            paramLabel = "FILE",
            description = "This process's certificate chain (PEM). Turns TLS on.")
    private @Nullable Path certificate;

    @Option(names = "--tls-key", paramLabel = "FILE", description = "The key of --tls-cert (PEM).")
    private @Nullable Path key;

    @Option(
            names = "--tls-ca",
            paramLabel = "FILE",
            description =
                    "Who signs the Evenkeel servers that this process dials (PEM). Default: the JVM's authorities.")
    private @Nullable Path servers;

    @Option(names = "--tls", description = "Dial with TLS even without --tls-cert or --tls-ca.")
    private boolean tls;

    @Option(names = "--token-file", paramLabel = "FILE", description = "The bearer token to show to Evenkeel servers.")
    private @Nullable Path token;

    public boolean isEmpty() {
        return !tls && certificate == null && key == null && servers == null && token == null;
    }

    public Credentials load(CredentialReloader reloader) {
        if (certificate != null && key == null) {
            throw new InvalidValueException("--tls-cert", certificate, "--tls-key beside it");
        }
        if (key != null && certificate == null) {
            throw new InvalidValueException("--tls-key", key, "--tls-cert beside it");
        }
        return new Credentials(
                tls || certificate != null || servers != null,
                certificate == null || key == null
                        ? Optional.empty()
                        : Optional.of(reloader.keyManager(certificate, key)),
                Optional.ofNullable(servers).map(file -> reloader.trustManager("--tls-ca", file)),
                Optional.ofNullable(token)
                        .map(file -> reloader.watch("token", () -> Tokens.read("--token-file", file), loaded -> {})));
    }
}
