package io.evenkeel.transport.access;

import io.evenkeel.api.InvalidValueException;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say who may call a server. */
public final class AccessOptions {
    @Option(
            names = "--tls-client-ca",
            paramLabel = "FILE",
            description = "Who signs callers' certificates (PEM). Without --access, each such caller has every right.")
    private @Nullable Path clients;

    @Option(
            names = "--access",
            paramLabel = "FILE",
            description = "The callers, by token or certificate, and their rights (YAML).")
    private @Nullable Path access;

    public AccessControl load(Credentials own, CredentialReloader reloader, MeterRegistry meters) {
        if (own.identity().isEmpty() && clients != null) {
            throw new InvalidValueException("--tls-client-ca", clients, "--tls-cert and --tls-key beside it");
        }
        if (own.identity().isEmpty() && own.tls()) {
            throw new InvalidValueException(
                    "--tls-cert", "", "a certificate, since a server that dials with TLS must also listen with it");
        }
        return new AccessControl(
                own.identity(),
                Optional.ofNullable(clients).map(file -> reloader.trustManager("--tls-client-ca", file)),
                Optional.ofNullable(access).map(file -> reloader.watch("access file", () -> read(file), loaded -> {})),
                meters);
    }

    private AccessFile read(Path file) {
        AccessFile policy = AccessFile.read(file);
        if (clients == null && !policy.byCertificate().isEmpty()) {
            throw new InvalidValueException(
                    "--access", file, "--tls-client-ca beside it, since it names callers by certificate");
        }
        return policy;
    }
}
