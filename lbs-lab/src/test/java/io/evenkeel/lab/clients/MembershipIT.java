package io.evenkeel.lab.clients;

import static io.evenkeel.lab.harness.Backend.Protocol.GRPC;
import static io.evenkeel.lab.harness.Backend.Protocol.HTTP1;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.Client.Answer;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.FixedService;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.harness.Traffic;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@ExtendWith(LabExtension.class)
class MembershipIT {
    @ParameterizedTest
    @EnumSource
    void aCrashedEndpointLosesItsTrafficWhileItIsStillListed(ClientKind kind, Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, GRPC, 3);
        service.publish(1, 1, 1);
        Client client = kind.start(lab, serve.xds());
        client.awaitReaching(service.name(), service.backends());

        service.backends().get(2).close();

        // A call can be on its way as the connection drops. After that none may fail.
        Lab.await("a clean run")
                .until(() -> client.send(service.name(), 100).failures().isEmpty());
        service.awaitShares(client, 1, 1, 0);
        assertThat(serve.weights(service.name()).values()).hasSize(3).doesNotContain(0);
    }

    /** grpc-java's outlier detection loses a call that picks an endpoint just as it leaves. */
    @ParameterizedTest
    @EnumSource(names = {"JAVA", "LIBRARY"})
    void noCallIsLostToAnEndpointThatLeavesUnderLoad(ClientKind kind, Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, GRPC, 3);
        service.publish(1, 1, 8);
        Client client = kind.start(lab, serve.xds());
        List<Traffic> callers = Stream.generate(() -> Traffic.start(lab, client, service.name(), Duration.ZERO))
                .limit(4)
                .toList();
        String drain = "/v1/services/%s/drains/%s"
                .formatted(service.name(), service.backends().get(2).address());

        for (int i = 0; i < 40; i++) {
            client.awaitReaching(service.name(), service.backends());
            Http.body(Http.call("PUT", serve.http(), drain), 200);
            Lab.await("the drain")
                    .until(() -> Http.json(Http.get(serve.http(), drain).body())
                            .path("done")
                            .asBoolean());
            Http.body(Http.call("DELETE", serve.http(), drain), 200);
        }

        assertThat(callers).flatMap(caller -> caller.stop().failures()).isEmpty();
    }

    /** Retries would hide it if Envoy went on dialling the dead endpoint. */
    @Test
    void envoyEjectsACrashedEndpoint(Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, HTTP1, 3);
        service.publish(1, 1, 1);
        Envoy envoy = Envoy.start(lab, serve.xds());
        Client client = envoy.client(HTTP1);
        client.awaitReaching(service.name(), service.backends());
        String cluster = "cluster." + service.name();

        service.backends().get(2).close();

        Lab.await("Envoy to see the close").until(() -> envoy.stat(cluster + ".upstream_cx_destroy_remote") > 0);
        assertThat(client.send(service.name(), 600).failures()).isEmpty();
        assertThat(envoy.stat(cluster + ".outlier_detection.ejections_enforced_total"))
                .isPositive();
        assertThat(envoy.stat(cluster + ".upstream_cx_connect_fail")).isBetween(1L, 20L);
    }

    @ParameterizedTest
    @EnumSource
    void aServiceThatAppearsLaterIsReachedAndDoesNotHoldUpOneThatExists(ClientKind kind, Lab lab, Server serve) {
        FixedService existing = FixedService.of(lab, serve, GRPC, 1);
        FixedService later = FixedService.of(lab, serve, GRPC, 1);
        existing.publish(1);
        Client client = kind.start(lab, serve.xds());
        // Envoy asks for every service as it starts. gRPC asks at the first call, and holds the call meanwhile.
        Lab.await("the client to ask").until(() -> {
            assertThat(client.call(later.name(), Duration.ofMillis(200))).isInstanceOf(Answer.Failed.class);
            return kind == ClientKind.ENVOY
                    || Http.get(serve.http(), "/v1/clients").body().contains('"' + later.name() + '"');
        });

        assertThat(client.call(existing.name())).isInstanceOf(Answer.Served.class);

        later.publish(1);
        client.awaitReaching(later.name(), later.backends());
    }
}
