package io.evenkeel.lab.clients;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.envoyproxy.envoy.service.discovery.v3.AggregatedDiscoveryServiceGrpc.AggregatedDiscoveryServiceImplBase;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.SelfSigned;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerInterceptors;
import io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.net.InetSocketAddress;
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

    @ParameterizedTest
    @EnumSource(names = {"GO", "PYTHON"})
    void grpcPresentsItsCertificateAndItsToken(ClientKind kind, Lab lab) throws IOException {
        String[] flags = listen(lab, "DNS:localhost", TOKEN);

        kind.start(lab, new HostPort("localhost", xds.port()), flags).call("any");

        assertThat(authorizations).containsOnly("Bearer " + TOKEN);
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
            "--token-file=" + lab.newFile("token", token)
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
