package io.evenkeel.lab.clients;

import static io.evenkeel.lab.harness.Backend.Protocol.GRPC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.common.base.Stopwatch;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.FixedService;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.harness.Tally;
import io.evenkeel.lab.harness.Traffic;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a control loop does to its clients: a new assignment every round, whether or not they are busy. */
@ExtendWith(LabExtension.class)
class FrequentChangesIT {
    private static final int CHANGES = 250;
    private static final int CALLS_PER_CHANGE = 2;
    private static final Duration NODE_WEIGHT_PERIOD = Duration.ofSeconds(30);

    /** Envoy rebuilds its schedule at each change. If it always began alike, only its first picks would get traffic. */
    @ParameterizedTest
    @EnumSource(names = {"ENVOY", "JAVA", "LIBRARY"})
    void withFewCallsBetweenChangesSharesStillFollowTheWeights(ClientKind kind, Lab lab, Server serve) {
        String service = "restless-" + kind;
        serve.configure(service, "strategy: capacity\ninterval: 10ms\nslow_start: 0s");
        Lab.await("the file")
                .until(() ->
                        Http.get(serve.http(), "/v1/config/" + service).body().contains("capacity"));
        List<Backend> backends = Backend.fleet(lab, GRPC, 4);
        Random random = new Random(1);
        changeWeights(serve, service, backends, random);
        Client client = kind.start(lab, serve.xds());
        client.awaitReaching(service, backends);

        Tally tally = new Tally();
        double[] expected = new double[backends.size()];
        for (int change = 0; change < CHANGES; change++) {
            Map<String, Integer> weights = changeWeights(serve, service, backends, random);
            tally.add(client.send(service, CALLS_PER_CHANGE));
            double sum = weights.values().stream().mapToInt(Integer::intValue).sum();
            Arrays.setAll(
                    expected,
                    i -> expected[i]
                            + CALLS_PER_CHANGE * weights.get(backends.get(i).address()) / sum);
        }

        // The shared server would run a hundred rounds a second for the rest of the suite.
        serve.configure(service, "interval: 1h");

        assertThat(tally.failures()).isEmpty();
        assertThat(expected[3]).isGreaterThan(2 * expected[0]);
        for (int i = 0; i < backends.size(); i++) {
            // More than five standard deviations of a random pick, and still well short of starvation.
            assertThat((double) tally.served(backends.get(i)))
                    .as(tally.toString())
                    .isCloseTo(expected[i], within(5 * Math.sqrt(expected[i])));
        }
    }

    /** grpc-js reconnects to every backend whenever its assignment changes. */
    @Test
    void nodeGetsMembershipAtOnceAndWeightsRarely(Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, GRPC, 4);
        service.publish(1);
        Client node = ClientKind.NODE.start(lab, serve.xds());
        Traffic traffic = Traffic.start(lab, node, service.name(), Duration.ofMillis(20));
        awaitReaching(traffic, service.backends().get(0));

        // Held back like weights, three changes in a row would take two periods at least.
        Stopwatch membership = Stopwatch.createStarted();
        for (int size = 2; size <= 4; size++) {
            service.publish(IntStream.generate(() -> 1).limit(size).toArray());
            awaitReaching(traffic, service.backends().get(size - 1));
        }
        assertThat(membership.elapsed()).isLessThan(NODE_WEIGHT_PERIOD.multipliedBy(2));

        Backend heavy = service.backends().get(0);
        long connections = heavy.connections();
        Stopwatch weights = Stopwatch.createStarted();
        for (int weight = 15; weight <= 20; weight++) {
            service.publish(weight, 1, 1, 1);
        }
        Lab.await("the weights to arrive")
                .pollInterval(Duration.ofSeconds(1))
                .until(() -> node.send(service.name(), 60).served(heavy) >= 45);

        assertThat(heavy.connections() - connections)
                .isLessThanOrEqualTo(weights.elapsed().dividedBy(NODE_WEIGHT_PERIOD) + 2);
        assertThat(traffic.stop().failures()).isEmpty();
    }

    private static void awaitReaching(Traffic traffic, Backend backend) {
        Lab.await(backend.address() + " to be reached")
                .until(() -> traffic.tally().served(backend) > 0);
    }

    /** Reports capacities that wander around 1:2:3:4, until other weights are published. Returns them. */
    private static Map<String, Integer> changeWeights(
            Server serve, String service, List<Backend> backends, Random random) {
        Map<String, Integer> before = serve.weights(service);
        return Lab.await("other weights")
                .pollInterval(Duration.ofMillis(10))
                .until(
                        () -> {
                            serve.report(IntStream.range(0, backends.size())
                                    .mapToObj(i -> Map.of(
                                            "service",
                                            service,
                                            "address",
                                            backends.get(i).address(),
                                            "cpu",
                                            0.5,
                                            "rps",
                                            1000 * (i + 1) * random.nextDouble(0.6, 1.4)))
                                    .toList());
                            return serve.weights(service);
                        },
                        weights -> weights.size() == backends.size() && !weights.equals(before));
    }
}
