package io.evenkeel.app.server;

import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import io.evenkeel.transport.access.AccessOptions;
import io.evenkeel.transport.access.CredentialOptions;
import io.evenkeel.transport.process.FlagConverter;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags that every role has. */
public final class ProcessOptions {
    @Option(
            names = "--http",
            paramLabel = "HOST:PORT",
            description = "Where to serve the HTTP API. Default: ${DEFAULT-VALUE}.")
    HostPort http = new HostPort("127.0.0.1", 18080);

    @Option(
            names = "--http3",
            description = "Also serve --http over QUIC, on the UDP port of the same number. Needs --tls-cert.")
    boolean http3;

    @Option(
            names = "--name",
            paramLabel = "NAME",
            converter = NameConverter.class,
            description =
                    "Unique among the processes of a role. A worker's decides which services it owns. Default: made from its address.")
    @Nullable
    String name;

    @Option(
            names = "--datacenter",
            paramLabel = "NAME",
            converter = NameConverter.class,
            description = "The datacenter that this process is in. Default: ${DEFAULT-VALUE}.")
    String datacenter = "local";

    @Option(
            names = "--max-streams",
            paramLabel = "N",
            description = "The most xDS streams, and the most report streams, at once. Default: ${DEFAULT-VALUE}.")
    int maxStreams = 200_000;

    @Option(
            names = "--takeover",
            paramLabel = "SOCKET_PATH",
            description =
                    "Replace the process that was started with this path, taking its sockets; and let the next one do the same.")
    @Nullable
    Path takeover;

    @Option(
            names = "--drain",
            paramLabel = "DURATION",
            description = "The longest time over which streams are closed when this process stops. Default: 20s.")
    Duration drain = Duration.ofSeconds(20);

    @Mixin
    StoreFlags store = new StoreFlags();

    @Option(
            names = "--store-compact-after",
            paramLabel = "DURATION",
            description =
                    "Compact etcd's history older than this, other users' included. Default: 5m if all its keys are ours, and otherwise never.")
    @Nullable
    Duration compactAfter;

    @Mixin
    CredentialOptions credentials = new CredentialOptions();

    @Option(
            names = "--tls-server-name",
            paramLabel = "NAME",
            converter = HostNameConverter.class,
            description =
                    "The name in the certificates of the roles that this one dials by IP address. Default: that address.")
    @Nullable
    String serverName;

    @Mixin
    AccessOptions access = new AccessOptions();

    @Option(names = "--insecure", description = "Allow listening beyond loopback with no authentication.")
    boolean insecure;

    static final class HostNameConverter extends FlagConverter<String> {
        HostNameConverter() {
            super((field, text) -> {
                if (!text.matches("(?i)([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\\.)*[a-z]([a-z0-9-]{0,61}[a-z0-9])?")) {
                    throw new InvalidValueException(field, text, "a host name, such as evenkeel.example");
                }
                return text;
            });
        }
    }

    static final class NameConverter extends FlagConverter<String> {
        NameConverter() {
            super(Names::requireName);
        }
    }
}
