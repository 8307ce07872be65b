package io.evenkeel.transport.access;

import com.google.common.base.Ascii;
import io.evenkeel.api.InvalidValueException;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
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

    @Option(
            names = "--allowed-hosts",
            paramLabel = "NAME",
            split = ",",
            description = "Names by which a server without authentication may be called over HTTP, besides localhost,"
                    + " its own and any IP address, and beyond loopback private names such as *.svc. Default: none.")
    private List<String> hosts = new ArrayList<>();

    public AccessControl load(Credentials own, CredentialReloader reloader, MeterRegistry meters) {
        if (own.identity().isEmpty() && clients != null) {
            throw new InvalidValueException("--tls-client-ca", clients, "--tls-cert and --tls-key beside it");
        }
        if (own.identity().isEmpty() && own.tls()) {
            throw new InvalidValueException(
                    "--tls-cert", "", "a certificate, since a server that dials with TLS must also listen with it");
        }
        AccessControl control = new AccessControl(
                own.identity(),
                Optional.ofNullable(clients)
                        .map(file -> new ClientCertificates(file, reloader, InstantSource.system())),
                hosts.stream().map(AccessOptions::hostName).collect(Collectors.toSet()),
                meters);
        Optional.ofNullable(access)
                .map(file -> new CallersLoader(() -> read(file)))
                .ifPresent(loader -> reloader.watchParts("access file", loader::load, control::setCallers));
        return control;
    }

    private static String hostName(String text) {
        if (!text.matches("[\\w-]+(\\.[\\w-]+)*")) {
            throw new InvalidValueException(
                    "--allowed-hosts", text, "host names without a scheme or a port, such as evenkeel.example");
        }
        return Ascii.toLowerCase(text);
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
