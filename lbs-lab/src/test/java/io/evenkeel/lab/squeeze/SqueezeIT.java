package io.evenkeel.lab.squeeze;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Product.Outcome;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.harness.Repeater;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.testkit.StoreCluster;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Two workers on etcd. Envoy and the operator talk to the one that does not own the service. The endpoints are a model that
 * follows Envoy's weights, so that other work on the machine cannot move their limit. {@code SqueezeBenchmark} has real ones.
 */
@ExtendWith(LabExtension.class)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class SqueezeIT {
    private static final String PATH = "/v1/services/cart/squeeze";
    private static final double USUAL_RPS = 1000;
    private static final double LIMIT = 1150;
    private static final List<String> ADDRESSES =
            Stream.generate(() -> Ports.free().toString()).limit(12).toList();
    private static final String SQUEEZED = ADDRESSES.get(0);

    private static StoreCluster etcd;
    private static Server owner;
    private static Server other;
    private static Envoy envoy;
    private static volatile double limit = Double.POSITIVE_INFINITY;

    @BeforeAll
    static void start(Lab lab) {
        etcd = StoreCluster.etcd(1);
        lab.own(etcd::close);
        Server one = Server.launch(lab, "serve", "--store", etcd.address(), "--name=one");
        Server two = Server.start(lab, "worker", "--store", etcd.address(), "--name=two");
        one.awaitReady();
        String file = "interval: 500ms\nslow_start: 0\nstrategy: round_robin\nendpoints: ['"
                + String.join("', '", ADDRESSES) + "']";
        one.configure("cart", file);
        one.configure("blind", file);
        Lab.await("both workers and the tables")
                .until(() -> Stream.of(one, two)
                        .allMatch(worker ->
                                get(worker, "/v1/status").path("workers").size() == 2
                                        && worker.table("cart").isPresent()
                                        && worker.table("blind").isPresent()));
        owner = two.table("cart").orElseThrow().path("owner").asText().equals("one") ? one : two;
        other = owner.equals(one) ? two : one;
        envoy = Envoy.start(lab, other.xds());
        Lab.await("Envoy's endpoints").until(() -> weights().size() == ADDRESSES.size());
        lab.own(new Repeater("reports", Duration.ofMillis(400), SqueezeIT::report));
        Lab.await("figures")
                .until(() -> get(other, "/v1/status/cart").at("/endpoints/0").has("rps"));
    }

    @AfterEach
    void theWeightIsBackEverywhere() {
        Lab.await("Envoy to have the usual weight").until(() -> factor(weights()) == 1);
        Lab.await("the API to show it").until(() -> factor(other.weights("cart")) == 1);
    }

    @Test
    @Order(1)
    void theLimitIsFoundAndCapacityPlansWithIt() {
        limit = LIMIT;
        Outcome outcome = squeeze("cart", SQUEEZED, "--format=json");
        limit = Double.POSITIVE_INFINITY;

        assertThat(outcome.status()).as(outcome.err()).isZero();
        assertThat(outcome.err()).contains("Squeezing " + SQUEEZED, "weight 1.00x", "harm (queue)");
        assertThat(Http.json(outcome.out()).at("/limit/rps").asDouble()).isCloseTo(LIMIT, withinPercentage(10));
        // Nothing is learned during a test, and this one may have begun before the endpoints were known.
        JsonNode capacity = Lab.await("capacity")
                .until(() -> get(other, "/v1/capacity/cart"), answer -> answer.hasNonNull("capacity_rps"));
        // By their CPU alone, they would hold seven times the usual.
        assertThat(capacity.path("capacity_rps").asDouble())
                .isCloseTo(capacity.path("target").asDouble() * LIMIT * ADDRESSES.size(), withinPercentage(10));
        assertThat(get(other, "/v1/status/cart").path("events").toString()).contains("found its limit");
    }

    @Test
    @Order(2)
    void whatCannotBeSqueezedIsRefusedWithTheReason() {
        assertRefused(squeeze("blind"), "no figures");
        assertRefused(squeeze("cart", "127.0.0.1:1"), "not in its rotation");
        assertRefused(squeeze("absent"), "no service absent");
        assertRefused(squeeze("cart", "--slowdown=1"), "1.5 to 10");
        assertThat(Http.call("POST", other.http(), PATH + "?adress=" + SQUEEZED).statusCode())
                .isEqualTo(400);
    }

    @Test
    @Order(3)
    void aSignalStopsItAndLeavesItsSteps(Lab lab) {
        Program command = Product.start(lab, List.of("squeeze", "cart", SQUEEZED, "--http=" + other.http()));
        awaitRaised(command::requireAlive);
        assertRefused(squeeze("cart"), "is running");

        command.stop();

        assertThat(command.log()).contains("WEIGHT", "an operator stopped it");
    }

    @Test
    @Order(4)
    void itEndsWhenItsCommandDies() {
        String id = begin();
        awaitRaised(() -> renew(id));

        Lab.await("the end").until(() -> get(other, PATH).has("outcome"));

        assertThat(get(other, PATH).path("outcome").asText()).isEqualTo("its command has gone");
    }

    @Test
    @Order(5)
    void anyWorkerEndsItWhenTheStoreDies() {
        String id = begin();
        awaitRaised(() -> renew(id));
        double expired = other.metric("evenkeel_squeezes_expired_total");

        etcd.pause(0);
        try {
            theWeightIsBackEverywhere();
        } finally {
            etcd.resume(0);
        }

        assertThat(other.metric("evenkeel_squeezes_expired_total")).isGreaterThan(expired);
    }

    @Test
    @Order(6)
    void itEndsWhenItsOwnerDies() {
        String id = begin();
        awaitRaised(() -> renew(id));

        owner.program().kill();

        Lab.await("the next owner")
                .until(() -> get(other, PATH).path("phase").asText().equals("none"));
        Lab.await("the event")
                .until(() -> get(other, "/v1/status/cart")
                        .path("events")
                        .toString()
                        .contains("ended with a change of owner"));
    }

    /** Waits out any trouble that the last test has left. */
    private static String begin() {
        return Http.json(Lab.await("a test to begin")
                        .until(
                                () -> Http.call("POST", other.http(), PATH + "?address=" + SQUEEZED),
                                answer -> answer.statusCode() == 201)
                        .body())
                .path("id")
                .asText();
    }

    private static void renew(String id) {
        Http.body(Http.call("PUT", other.http(), PATH + "?id=" + id), 200);
    }

    private static void awaitRaised(Runnable meanwhile) {
        Lab.await("a raised weight").pollInterval(Duration.ofMillis(300)).until(() -> {
            meanwhile.run();
            return factor(weights()) > 1 && factor(other.weights("cart")) > 1;
        });
    }

    private static Outcome squeeze(String... arguments) {
        return Product.runHere(Stream.concat(Stream.of("squeeze", "--http=" + other.http()), Stream.of(arguments))
                .toArray(String[]::new));
    }

    private static void assertRefused(Outcome outcome, String reason) {
        assertThat(outcome.status()).isNotZero();
        assertThat(outcome.err()).contains(reason);
    }

    private static void report() {
        Map<String, Integer> weights = weights();
        double mean =
                weights.values().stream().mapToInt(weight -> weight).average().orElseThrow();
        other.report(weights.entrySet().stream()
                .map(each -> {
                    double offered = USUAL_RPS * each.getValue() / mean;
                    double rps = Math.min(offered, limit);
                    double latency = offered > limit ? 0.2 : 0.01;
                    return Map.of(
                            "service",
                            "cart",
                            "address",
                            each.getKey(),
                            "cpu",
                            rps / 10_000,
                            "rps",
                            rps,
                            "eps",
                            0,
                            "inflight",
                            rps * latency);
                })
                .toList());
    }

    private static double factor(Map<String, Integer> weights) {
        return (double) weights.get(SQUEEZED) / weights.get(ADDRESSES.get(1));
    }

    /** Envoy's. */
    private static Map<String, Integer> weights() {
        Map<String, Integer> weights = new HashMap<>();
        for (JsonNode cluster : envoy.admin("/clusters?format=json").path("cluster_statuses")) {
            if (cluster.path("name").asText().equals("cart")) {
                for (JsonNode host : cluster.path("host_statuses")) {
                    JsonNode socket = host.at("/address/socket_address");
                    weights.put(
                            socket.path("address").asText() + ":" + socket.path("port_value"),
                            host.path("weight").asInt());
                }
            }
        }
        return weights;
    }

    private static JsonNode get(Server server, String path) {
        return Http.json(Http.get(server.http(), path).body());
    }
}
