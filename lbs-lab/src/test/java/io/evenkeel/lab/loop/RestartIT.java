package io.evenkeel.lab.loop;

import static io.evenkeel.lab.harness.Backend.Protocol.GRPC;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.FixedService;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.harness.Traffic;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(LabExtension.class)
class RestartIT {
    /** gRPC takes a resource that it has not been sent within 15 s of asking for one that does not exist. */
    private static final Duration PAST_THE_RESOURCE_TIMER = Duration.ofSeconds(16);

    @Test
    void noCallFailsInAnyClientWhileTheServerIsAwayOrAfterItReturns(Lab lab) {
        Server serve = Server.start(lab, "serve");
        FixedService service = FixedService.of(lab, serve, GRPC, 3);
        service.publish(1, 4);
        Map<String, Client> clients = new LinkedHashMap<>();
        for (ClientKind kind : ClientKind.values()) {
            clients.put(kind.name(), kind.start(lab, serve.xds()));
        }
        clients.put("ENVOY --delta", ClientKind.ENVOY.start(lab, serve.xds(), "--delta"));
        Map<String, Traffic> traffic = new LinkedHashMap<>();
        clients.forEach(
                (name, client) -> traffic.put(name, Traffic.start(lab, client, service.name(), Duration.ofMillis(40))));
        awaitEach(traffic, service.backends().get(0));

        serve.program().kill();
        assertNoFailure(traffic);
        serve.restart();

        // Only a client that has reconnected can learn of the third backend.
        service.publish(1, 4, 5);
        awaitEach(traffic, service.backends().get(2));
        assertNoFailure(traffic);
        clients.values().forEach(client -> service.awaitShares(client, 1, 4, 5));
    }

    @Test
    void whatWasLearnedSurvivesKillNineAndWeightsHoldUntilReportsCome(Lab lab) {
        Duration interval = Duration.ofMillis(100);
        Server serve = Server.start(lab, "serve");
        serve.configure("cart", "interval: " + interval.toMillis() + "ms\nexpire_after: 10m");
        List<Backend> backends = Backend.fleet(lab, GRPC, 2);
        String busy = backends.get(0).address();
        String idle = backends.get(1).address();
        Lab.await("uneven weights").until(() -> {
            serve.report(List.of(report(busy, 0.55, 1000), report(idle, 0.45, 1000)));
            Map<String, Integer> weights = serve.weights("cart");
            return weights.size() == 2
                    && weights.get(idle) > 2 * weights.get(busy)
                    && serve.metric("evenkeel_capacity_writes_total{outcome=\"written\"}") > 0;
        });
        Map<String, Integer> learned = settledWeights(serve, interval.multipliedBy(20));

        serve.restart();

        assertThat(serve.weights("cart")).isEqualTo(learned);
        new FixedService(serve, "cart", backends)
                .awaitShares(ClientKind.JAVA.start(lab, serve.xds()), learned.get(busy), learned.get(idle));
        assertThat(settledWeights(serve, interval.multipliedBy(20))).isEqualTo(learned);

        Lab.await("reports to move the weights back, below the old peak").until(() -> {
            serve.report(List.of(report(busy, 0.45, 900), report(idle, 0.55, 900)));
            return serve.weights("cart").get(busy) > learned.get(busy)
                    && serve.metric("evenkeel_peak_rps{service=\"cart\"}") == 2000;
        });
    }

    private static Map<String, Object> report(String address, double cpu, double rps) {
        return Map.of("service", "cart", "address", address, "cpu", cpu, "rps", rps);
    }

    private static Map<String, Integer> settledWeights(Server serve, Duration quiet) {
        var last = new AtomicReference<Map<String, Integer>>();
        return Lab.await("the weights to rest")
                .during(quiet)
                .until(() -> serve.weights("cart"), weights -> weights.equals(last.getAndSet(weights)));
    }

    private static void awaitEach(Map<String, Traffic> traffic, Backend backend) {
        traffic.forEach((name, calls) -> Lab.await(name + " to reach " + backend.address())
                .until(() -> calls.tally().served(backend) > 0));
    }

    private static void assertNoFailure(Map<String, Traffic> traffic) {
        Lab.await("the resource timer to pass")
                .during(PAST_THE_RESOURCE_TIMER)
                .failFast(() -> traffic.forEach((name, calls) ->
                        assertThat(calls.tally().failures()).as(name).isEmpty()))
                .until(() -> true);
    }
}
