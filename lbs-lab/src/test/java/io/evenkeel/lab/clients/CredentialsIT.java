package io.evenkeel.lab.clients;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.envoyproxy.envoy.service.discovery.v3.AggregatedDiscoveryServiceGrpc.AggregatedDiscoveryServiceImplBase;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.SelfSigned;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.testkit.Authority;
import io.evenkeel.testkit.Certificates;
import io.evenkeel.testkit.Relay;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerInterceptors;
import io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The TLS and token flags of {@code bootstrap}, against a listener that demands mutual TLS and notes what it is sent. */
@ExtendWith(LabExtension.class)
class CredentialsIT {
    /** gRPC insists on the shape of a JWT, and reads its expiry. */
    private static final String TOKEN = base64("{\"alg\":\"none\"}") + "." + base64("{\"exp\":4102444800}") + ".c2ln";

    private final HostPort xds = Ports.free();
    private final List<String> authorizations = new CopyOnWriteArrayList<>();

    @ParameterizedTest
    @ValueSource(strings = {"127.0.0.1", "localhost"})
    void envoyPresentsItsCertificateAndItsToken(String host, Lab lab) throws IOException {
        String[] flags = listen(lab, "IP:127.0.0.1,DNS:localhost", TOKEN + "\n");

        Envoy.launch(lab, new HostPort(host, xds.port()), UnaryOperator.identity(), flags);

        Lab.await("a stream").until(() -> !authorizations.isEmpty());
        assertThat(authorizations).containsOnly("Bearer " + TOKEN);
    }

    @Test
    void envoyRefusesACertificateForAnotherName(Lab lab) throws IOException {
        String[] flags = listen(lab, "DNS:other.test", TOKEN);

        Envoy envoy = Envoy.launch(lab, xds, UnaryOperator.identity(), flags);

        Lab.await("a refusal")
                .ignoreExceptions()
                .until(() -> envoy.stat("cluster.evenkeel-xds.ssl.fail_verify_san") > 0);
        assertThat(authorizations).isEmpty();
    }

    /** This one has a real control plane, since that serves the secrets by which Envoy watches its files. */
    @Test
    void envoyReconnectsWithAnAuthorityACertificateAndATokenThatWereAllReplaced(Lab lab) throws IOException {
        Certificates files = new Certificates(Files.createDirectory(lab.newPath("credentials")));
        Path token = replaceCredentials(files, "the-first-of-two-long-tokens");
        Path access = lab.newFile(
                "access.yaml", "callers: [{name: envoy, token_file: '%s', rights: [read]}]".formatted(token));
        Server serve = Server.launch(
                lab,
                "serve",
                "--tls-cert=" + files.serverCertificate(),
                "--tls-key=" + files.serverKey(),
                "--tls-client-ca=" + files.ca(),
                "--access=" + access);
        Lab.await("serve to be ready").until(() -> serve.program().log().contains("is ready"));
        Relay link = lab.own(new Relay(serve.xds().port()));
        Envoy envoy = Envoy.start(
                lab,
                new HostPort("localhost", link.port()),
                "--tls-ca=" + files.ca(),
                "--tls-cert=" + files.clientCertificate(),
                "--tls-key=" + files.clientKey(),
                "--token-file=" + token);
        Lab.await("Envoy to watch its files")
                .until(() -> envoy.admin("/config_dump?resource=dynamic_active_secrets")
                                .path("configs")
                                .size()
                        == 2);

        replaceCredentials(files, "the-second-of-two-long-tokens");
        Lab.await("serve to reload all three")
                .until(() -> serve.program()
                                .log()
                                .lines()
                                .filter(line -> line.contains("Reloaded"))
                                .count()
                        >= 3);
        link.dropConnections();

        Backend backend = Backend.start(lab, Backend.Protocol.HTTP1, Ports.free());
        serve.configure("later", "endpoints: ['" + backend.address() + "']");
        envoy.client(Backend.Protocol.HTTP1).awaitReaching("later", List.of(backend));
    }

    @ParameterizedTest
    @EnumSource(names = {"GO", "PYTHON"})
    void grpcPresentsItsCertificateAndItsToken(ClientKind kind, Lab lab) throws IOException {
        String[] flags = listen(lab, "DNS:localhost", TOKEN);

        kind.start(lab, new HostPort("localhost", xds.port()), flags).call("any");

        assertThat(authorizations).containsOnly("Bearer " + TOKEN);
    }

    /** Returns the token's file. */
    private static Path replaceCredentials(Certificates files, String token) throws IOException {
        Authority authority = new Authority(files.ca());
        authority.issue("server", files.serverCertificate(), files.serverKey(), "127.0.0.1", "localhost");
        authority.issue("client", files.clientCertificate(), files.clientKey());
        return Files.writeString(files.folder().resolve("token"), token);
    }

    /** Returns the client's flags. */
    private String[] listen(Lab lab, String names, String token) throws IOException {
        SelfSigned files = SelfSigned.naming(lab, names);
        io.grpc.Server server = NettyServerBuilder.forAddress(
                        new InetSocketAddress(xds.host(), xds.port()), files.server())
                .addService(ServerInterceptors.intercept(new AggregatedDiscoveryServiceImplBase() {}, new Recorder()))
                .build()
                .start();
        lab.own(server::shutdownNow);
        return new String[] {
            "--tls-ca=" + files.certificate(),
            "--tls-cert=" + files.certificate(),
            "--tls-key=" + files.key(),
            "--token-file=" + lab.newFile("the token's \\ file", token)
        };
    }

    private final class Recorder implements ServerInterceptor {
        @Override
        public <Q, A> ServerCall.Listener<Q> interceptCall(
                ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
            authorizations.add(headers.get(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER)));
            return next.startCall(call, headers);
        }
    }

    private static String base64(String text) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(text.getBytes(UTF_8));
    }
}
