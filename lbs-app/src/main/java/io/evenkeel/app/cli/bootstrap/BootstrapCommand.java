package io.evenkeel.app.cli.bootstrap;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Sets;
import com.google.common.net.InetAddresses;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import io.evenkeel.app.cli.PrintingCommand;
import io.evenkeel.control.routing.Selector;
import io.evenkeel.core.dns.DnsNames;
import io.evenkeel.transport.process.Failure;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code evenkeel bootstrap CLIENT}. It asks no server and opens no file. */
@Command(
        name = "bootstrap",
        description = "Print a working bootstrap file for a client.",
        subcommands = {
            BootstrapCommand.Envoy.class,
            EnvoyGatewayCommand.class,
            BootstrapCommand.Grpc.class,
            BootstrapCommand.Armeria.class,
            BootstrapCommand.Haproxy.class,
            BootstrapCommand.Nginx.class
        })
public final class BootstrapCommand {
    /** The subcommand for one kind of client. */
    abstract static class Kind extends PrintingCommand implements Runnable {
        @Mixin
        private ClientOptions options = new ClientOptions();

        abstract ObjectNode bootstrap(XdsClient client);

        @Override
        public final void run() {
            out().println(bootstrap(options.client()).toPrettyString());
        }
    }

    @Command(
            name = "envoy",
            description =
                    "Print a file for `envoy -c`. Envoy then sends each request to the service that its Host names.")
    static final class Envoy extends Kind {

        @Option(
                names = "--listen",
                paramLabel = "IP:PORT",
                description = "Where Envoy takes HTTP/1 and gRPC requests. Default: ${DEFAULT-VALUE}.")
        private HostPort listen = new HostPort("127.0.0.1", 10000);

        @Option(names = "--admin", paramLabel = "IP:PORT", description = "Envoy's admin listener. Default: none.")
        private @Nullable HostPort admin;

        @Option(names = "--delta", description = "Use incremental xDS.")
        private boolean delta;

        @Option(
                names = "--services",
                paramLabel = "NAME",
                split = ",",
                description =
                        "The services, or shards such as cart~shard=3, that this Envoy calls. Default: every service.")
        private List<String> services = new ArrayList<>();

        @Option(
                names = "--tcp",
                paramLabel = "NAME=IP:PORT",
                split = ",",
                converter = EnvoyTcpListener.Converter.class,
                description = "Also pass each TCP connection at this address to this service. Default: none.")
        private List<EnvoyTcpListener> tcp = new ArrayList<>();

        @Override
        ObjectNode bootstrap(XdsClient client) {
            services.forEach(service -> Names.requireName("--services", Selector.serviceOf(service)));
            if (listen.equals(admin) && listen.port() != 0) {
                throw new InvalidValueException("--admin", listen, "another address than that of --listen");
            }
            EnvoyBootstrap bootstrap = new EnvoyBootstrap(
                    client,
                    requireIp("--listen", listen),
                    Optional.ofNullable(admin).map(address -> requireIp("--admin", address)),
                    delta,
                    subscribed(),
                    tcp);
            return bootstrap.toJson();
        }

        /** Also checks the TCP listeners against the other flags. */
        private List<String> subscribed() {
            Set<HostPort> taken = Sets.newHashSet(listen);
            Optional.ofNullable(admin).ifPresent(taken::add);
            Set<String> names = new LinkedHashSet<>(services);
            for (EnvoyTcpListener listener : tcp) {
                if (!taken.add(listener.address()) && listener.address().port() != 0) {
                    throw new InvalidValueException(
                            "--tcp", listener.address(), "an address that no other listener has");
                }
                if (!services.isEmpty()) {
                    names.add(listener.service());
                } else if (!Selector.serviceOf(listener.service()).equals(listener.service())) {
                    throw new Failure(
                            "--tcp names a shard, which Envoy is sent only under --services; list it there too");
                }
            }
            return List.copyOf(names);
        }
    }

    @Command(
            name = "grpc",
            description = "Print a file for GRPC_XDS_BOOTSTRAP. The client then dials xds:///SERVICE.",
            footer = {
                "",
                "The TLS files and the token, which must be a JWT, work in Go and in the C core (Python, C++).",
                "Java takes its TLS files from the JVM's settings and sends no token. Node supports neither."
            })
    static final class Grpc extends Kind {

        @Option(
                names = "--backend-ca",
                paramLabel = "FILE",
                description =
                        "For services whose file asks for TLS: the authorities (PEM) that vouch for their endpoints.")
        private @Nullable String backendCa;

        @Option(
                names = "--backend-cert",
                paramLabel = "FILE",
                description = "The client's certificate chain, for mutual TLS with endpoints.")
        private @Nullable String backendCertificate;

        @Option(names = "--backend-key", paramLabel = "FILE", description = "The key of --backend-cert.")
        private @Nullable String backendKey;

        @Override
        ObjectNode bootstrap(XdsClient client) {

            if (client.tokenFile().isPresent() && client.tls().isEmpty()) {
                throw new Failure("--token-file needs --tls-ca: gRPC sends a token over TLS alone");
            }
            ObjectNode bootstrap = GrpcBootstrap.of(client);
            ClientOptions.tls("--backend", backendCa, backendCertificate, backendKey)
                    .ifPresent(tls -> bootstrap.set("certificate_providers", GrpcBootstrap.providers(tls)));
            return bootstrap;
        }
    }

    @Command(
            name = "armeria",
            description = "Print a file for Armeria's XdsBootstrap. The listener's name is then the service's.")
    static final class Armeria extends Kind {

        @Override
        ObjectNode bootstrap(XdsClient client) {

            if (client.tls().isPresent() || client.tokenFile().isPresent()) {
                throw new Failure(
                        "Armeria reads no certificate or token files from a bootstrap; leave out --tls-* and --token-file");
            }
            return ArmeriaBootstrap.of(client);
        }
    }

    @Command(
            name = "haproxy",
            description = "Print a file for `haproxy -f`, which takes its weights from a worker's --dns.")
    static final class Haproxy extends PrintingCommand implements Runnable {
        @Mixin
        private DnsProxyOptions options = new DnsProxyOptions();

        @Option(
                names = "--max-endpoints",
                paramLabel = "N",
                description = "How many endpoints of each service HAProxy has room for. It ignores further ones."
                        + " Default: ${DEFAULT-VALUE}, the most that DNS gives.")
        private int slots = DnsNames.MAX_ENDPOINTS;

        @Override
        public void run() {
            if (slots < 1 || slots > DnsNames.MAX_ENDPOINTS) {
                throw new InvalidValueException("--max-endpoints", slots, "1 to " + DnsNames.MAX_ENDPOINTS);
            }
            out().println(new HaproxyBootstrap(options.services(), options.workers(), options.listen(), slots)
                    .text()
                    .strip());
        }
    }

    @Command(
            name = "nginx",
            description = "Print a file for `nginx -c`, which takes its weights from a worker's --dns.")
    static final class Nginx extends PrintingCommand implements Runnable {
        @Mixin
        private DnsProxyOptions options = new DnsProxyOptions();

        @Override
        public void run() {
            out().println(new NginxBootstrap(options.services(), options.workers(), options.listen())
                    .text()
                    .strip());
        }
    }

    static HostPort requireIp(String flag, HostPort address) {
        if (!InetAddresses.isInetAddress(address.host())) {
            throw new InvalidValueException(
                    flag,
                    address,
                    "an IP address and a port, such as 127.0.0.1:10000; the proxy cannot listen on a name");
        }
        return address;
    }
}
