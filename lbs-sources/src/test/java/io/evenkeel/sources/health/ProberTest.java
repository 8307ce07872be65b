package io.evenkeel.sources.health;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Address;
import io.evenkeel.api.HealthCheckSettings;
import io.evenkeel.sources.StubServer;
import io.evenkeel.sources.StubServer.Answer;
import io.evenkeel.sources.dial.Destination;
import io.evenkeel.sources.dial.EndpointClient;
import io.evenkeel.testkit.Records;
import io.grpc.Server;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import io.grpc.protobuf.services.HealthStatusManager;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class ProberTest {
    private static final HealthCheckSettings TCP =
            Records.with(HealthCheckSettings.DEFAULTS, "timeout", Duration.ofMinutes(1));
    private static final HealthCheckSettings HTTP = Records.with(TCP, "http", Optional.of("/healthz?full={1}"));

    private final String name = InProcessServerBuilder.generateName();

    @AutoClose
    private final EndpointClient client = new EndpointClient("probe", 1, tls -> {});

    @AutoClose
    private final StubServer server = new StubServer(Answer.status(204), UnaryOperator.identity());

    private final Address address = server.address();
    private final Prober prober = new Prober(
            client, (endpoint, tls) -> InProcessChannelBuilder.forName(name).build(), Schedulers.single());

    @Test
    void anHttpProbePassesBelow400AndNeitherFollowsARedirectNorWaitsForABody() {
        assertThat(probe(Records.with(HTTP, "http", Optional.of("/healthz?full=1"))))
                .isNull();
        server.answer = (request, response) -> response.sendRedirect("/login");
        assertThat(probe(Records.with(HTTP, "http", Optional.of("/")))).isNull();
        assertThat(server.asked).containsExactly("/healthz?full=1", "/");

        server.answer =
                (request, response) -> response.sendString(Mono.just("a").concatWith(Mono.never()));
        assertThat(probe(HTTP)).isNull();
        server.answer = Answer.status(503);
        assertThat(probe(HTTP)).isEqualTo("it answered 503");
    }

    @Test
    void aServerThatHangsFailsOverHttpAndOneThatIsGoneFailsOverTcpToo() {
        server.answer = Answer.NEVER;
        assertThat(probe(Records.with(HTTP, "timeout", Duration.ofMillis(50))))
                .isEqualTo("it did not answer within 50ms");
        assertThat(probe(TCP)).isNull();

        server.close();
        assertThat(probe(TCP)).isEqualTo("it takes no connection");
        assertThat(probe(HTTP)).isEqualTo("it takes no connection");
    }

    @Test
    void aGrpcProbePassesOnlyWhileTheNamedServiceServes() throws IOException {
        HealthStatusManager health = new HealthStatusManager();
        Server grpc = InProcessServerBuilder.forName(name)
                .addService(health.getHealthService())
                .build()
                .start();
        HealthCheckSettings cart = Records.with(TCP, "grpc", Optional.of("shop.Cart"));
        try {
            assertThat(probe(Records.with(TCP, "grpc", Optional.of("")))).isNull();
            assertThat(probe(cart)).isEqualTo("its health service does not know that name");
            health.setStatus("shop.Cart", ServingStatus.NOT_SERVING);
            assertThat(probe(cart)).isEqualTo("it answered NOT_SERVING");
            health.setStatus("shop.Cart", ServingStatus.SERVING);
            assertThat(probe(cart)).isNull();
        } finally {
            grpc.shutdownNow();
        }
    }

    private String probe(HealthCheckSettings check) {
        return prober.probe(new Destination(address, Optional.empty(), false), check)
                .block();
    }
}
