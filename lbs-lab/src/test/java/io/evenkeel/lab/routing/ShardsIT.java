package io.evenkeel.lab.routing;

import static io.evenkeel.lab.harness.Backend.Protocol.GRPC;
import static io.evenkeel.lab.harness.Backend.Protocol.HTTP1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.FixedService;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Repeater;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.harness.Tally;
import io.evenkeel.testkit.StoreCluster;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@ExtendWith(LabExtension.class)
class ShardsIT {
    /** CPU seconds a call, in two shards of three. With equal shares, max/avg is 1.33 in each. */
    private static final double[] COSTS = {0.005, 0.0075, 0.01, 0.01, 0.0075, 0.005};

    @ParameterizedTest
    @EnumSource
    void aNameWithLabelsReachesOnlyThoseEndpointsAndFollowsAMove(ClientKind kind, Lab lab, Server serve) {
        String service = "sharded-" + kind;
        String shard = service + "~shard=3~tier=hot";
        List<Backend> backends = Backend.fleet(lab, GRPC, 3);
        label(serve, service, backends, 3, 3, 4);
        Client client = kind == ClientKind.ENVOY
                ? kind.start(lab, serve.xds(), "--services=" + shard + "," + service)
                : kind.start(lab, serve.xds());

        FixedService asked = new FixedService(serve, shard, backends);
        asked.awaitShares(client, 1, 2, 0);
        assertThat(backends.get(2).calls()).isZero();
        client.awaitReaching(service, backends);

        label(serve, service, backends, 3, 4, 3);
        asked.awaitShares(client, 1, 0, 3);
    }

    @Test
    void labelsReachEnvoyAsEndpointMetadata(Lab lab, Server serve) {
        List<Backend> backends = Backend.fleet(lab, HTTP1, 2);
        label(serve, "labelled", backends, 3, 4);

        Envoy envoy = Envoy.start(lab, serve.xds(), "--services=labelled");

        assertThat(envoy.admin("/config_dump?include_eds&resource=dynamic_endpoint_configs")
                        .findValues("envoy.lb"))
                .extracting(labels -> labels.path("shard").asText() + " "
                        + labels.path("tier").asText())
                .containsExactlyInAnyOrder("3 hot", "4 hot");
    }

    @Test
    void aHotShardAndAColdOneAreEachLevelledThoughTheirClientTalksToAnotherWorker(Lab lab) {
        StoreCluster etcd = StoreCluster.etcd(1);
        lab.own(etcd::close);
        Server serve = Server.launch(lab, "serve", "--store", etcd.address(), "--name", "one");
        Server worker = Server.start(lab, "worker", "--store", etcd.address(), "--name", "two");
        serve.awaitReady();
        List<Backend> backends = Backend.fleet(lab, HTTP1, COSTS.length);
        serve.configure(
                "cart",
                IntStream.range(0, COSTS.length)
                        .mapToObj(i -> "  - {address: '%s', labels: {shard: %s}}\n"
                                .formatted(backends.get(i).address(), i < 3 ? "hot" : "cold"))
                        .collect(Collectors.joining("", "interval: 500ms\nendpoints:\n", "")));
        Lab.await("the table").until(() -> worker.weights("cart").size() == COSTS.length);
        Server other = worker.table("cart").orElseThrow().path("owner").asText().equals("one") ? worker : serve;
        Client client = Envoy.start(lab, other.xds(), "--services=cart~shard=hot,cart~shard=cold")
                .client(HTTP1);

        // A burst stands for one second, however long it takes, so that other work on the machine changes no figure.
        lab.own(new Repeater("traffic", Duration.ofMillis(200), () -> {
            Tally burst = client.send("cart~shard=hot", 240);
            burst.add(client.send("cart~shard=cold", 120));
            serve.report(IntStream.range(0, COSTS.length)
                    .mapToObj(i -> Map.of(
                            "service",
                            "cart",
                            "address",
                            backends.get(i).address(),
                            "cpu",
                            burst.served(backends.get(i)) * COSTS[i]))
                    .toList());
        }));

        Lab.await("two level shards").untilAsserted(() -> {
            Map<String, Integer> published = worker.weights("cart");
            int[] weights = backends.stream()
                    .mapToInt(backend -> published.get(backend.address()))
                    .toArray();
            for (int first : new int[] {0, 3}) {
                var loads = IntStream.range(first, first + 3)
                        .mapToDouble(i -> weights[i] * COSTS[i])
                        .summaryStatistics();
                assertThat(loads.getMax() / loads.getAverage())
                        .as("max/avg under %s", published)
                        .isLessThan(1.05);
                assertThat(Arrays.stream(weights, first, first + 3).average().orElseThrow())
                        .as("the mean weight of a shard in %s", published)
                        .isCloseTo(10_000, within(100.0));
            }
        });
        assertThat(other.metric("evenkeel_services_owned")).isZero();
    }

    /** The weights are 1, 2, 3 and so on. */
    private static void label(Server serve, String service, List<Backend> backends, int... shards) {
        serve.configure(
                service,
                IntStream.range(0, shards.length)
                        .mapToObj(i -> "  - {address: '%s', weight: %d, labels: {shard: %d, tier: hot}}\n"
                                .formatted(backends.get(i).address(), i + 1, shards[i]))
                        .collect(Collectors.joining("", "strategy: static\nendpoints:\n", "")));
        Lab.await(service + " to be published")
                .until(() -> serve.weights(service).size() == shards.length);
    }
}
