package io.evenkeel.app.cli.bootstrap;

import com.google.common.net.InetAddresses;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import io.evenkeel.transport.process.Failure;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that all kinds of bootstrap share. */
final class ClientOptions {
    @Option(
            names = "--xds",
            paramLabel = "HOST:PORT",
            description = "The control plane, as the client will dial it. Default: ${DEFAULT-VALUE}.")
    private HostPort xds = new HostPort("127.0.0.1", 18000);

    @Option(
            names = "--node-id",
            paramLabel = "ID",
            description = "The client's name; give each its own. Default: this machine's host name.")
    private @Nullable String nodeId;

    @Option(names = "--zone", paramLabel = "ZONE", description = "The zone that the client runs in.")
    private String zone = "";

    @Option(
            names = "--tls-ca",
            paramLabel = "FILE",
            description = "Use TLS, and trust these authorities (PEM) to vouch for the control plane.")
    private @Nullable String ca;

    @Option(names = "--tls-cert", paramLabel = "FILE", description = "The client's certificate chain, for mutual TLS.")
    private @Nullable String certificate;

    @Option(names = "--tls-key", paramLabel = "FILE", description = "The key of --tls-cert.")
    private @Nullable String key;

    @Option(
            names = "--token-file",
            paramLabel = "FILE",
            description = "A bearer token, which the client reads from this file.")
    private @Nullable String tokenFile;

    XdsClient client() {
        requireDialable("--xds", xds);
        String id = Names.requireText("--node-id", nodeId == null ? hostName() : nodeId);
        if (id.isEmpty()) {
            throw new InvalidValueException("--node-id", id, "a name for the client");
        }
        return new XdsClient(
                xds,
                id,
                Names.requireText("--zone", zone),
                tls("--tls", ca, certificate, key),
                file("--token-file", tokenFile));
    }

    @CanIgnoreReturnValue
    static HostPort requireDialable(String flag, HostPort server) {
        if (server.port() == 0
                || (InetAddresses.isInetAddress(server.host())
                        && !isDialable(InetAddresses.forString(server.host())))) {
            throw new InvalidValueException(
                    flag, server, "an address that the client can dial: not a wildcard, a multicast group or port 0");
        }
        return server;
    }

    private static boolean isDialable(InetAddress ip) {
        return !ip.isAnyLocalAddress() && !ip.isMulticastAddress();
    }

    /** The three flags whose names start with {@code prefix}. */
    static Optional<XdsClient.Tls> tls(
            String prefix, @Nullable String ca, @Nullable String certificate, @Nullable String key) {
        if ((certificate == null) != (key == null)) {
            throw new Failure("%s-cert and %1$s-key go together; give both or neither".formatted(prefix));
        }
        if (certificate != null && ca == null) {
            throw new Failure("%s-cert needs %1$s-ca, with which the client checks the server".formatted(prefix));
        }
        Optional<XdsClient.CertificateFiles> identity = file(prefix + "-cert", certificate)
                .flatMap(chain ->
                        file(prefix + "-key", key).map(secret -> new XdsClient.CertificateFiles(chain, secret)));
        return file(prefix + "-ca", ca).map(file -> new XdsClient.Tls(file, identity));
    }

    private static Optional<String> file(String flag, @Nullable String path) {
        if (path != null && path.isEmpty()) {
            throw new InvalidValueException(flag, path, "the path of a file on the client's machine");
        }
        return Optional.ofNullable(path);
    }

    private static String hostName() {
        try {
            return InetAddress.getLocalHost().getHostName();
        } catch (UnknownHostException e) {
            throw new Failure("cannot find this machine's host name; name the client with --node-id", e);
        }
    }
}
