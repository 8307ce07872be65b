package io.evenkeel.lab.loop;

import static io.evenkeel.lab.harness.Backend.Protocol.GRPC;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Reporter;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.harness.Tally;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@ExtendWith(LabExtension.class)
class ClosedLoopIT {
    /** The cost of a call. With equal shares, max/avg is 1.6. */
    private static final double[] COSTS = {0.0004, 0.0006, 0.0008, 0.0012};

    private static final Duration INTERVAL = Duration.ofMillis(250);

    @ParameterizedTest
    @EnumSource(names = {"ENVOY", "JAVA"})
    void realTrafficLevelsAnUnevenFleet(ClientKind kind, Lab lab, Server serve) {
        String service = "uneven-" + kind;
        String settings = "interval: " + INTERVAL.toMillis() + "ms\nstrategy: ";
        serve.configure(service, settings + "round_robin");
        Lab.await("the file")
                .until(() ->
                        Http.get(serve.http(), "/v1/config/" + service).body().contains("round_robin"));
        List<Backend> backends = Backend.fleet(lab, GRPC, COSTS.length);
        Reporter.start(lab, serve, service, backends, COSTS, INTERVAL);
        Lab.await("the fleet").until(() -> serve.weights(service).size() == backends.size());
        Client client = kind.start(lab, serve.xds());
        Tally all = client.awaitReaching(service, backends);

        // 1.4 is 5 standard deviations below 1.6 for a client that picks at random.
        Tally before = client.send(service, 4_000);
        all.add(before);
        assertThat(maxOverAvg(before.shares(backends))).isGreaterThan(1.4);

        serve.configure(service, settings + "pid");

        // A lucky stretch of traffic is not enough: the published weights must be level too.
        Lab.await("a level fleet").pollInterval(Duration.ofMillis(1)).untilAsserted(() -> {
            Tally latest = client.send(service, 4_000);
            all.add(latest);
            Map<String, Integer> weights = serve.weights(service);
            assertThat(maxOverAvg(latest.shares(backends))).isLessThanOrEqualTo(1.05);
            assertThat(maxOverAvg(backends.stream()
                            .mapToDouble(backend -> weights.get(backend.address()))
                            .toArray()))
                    .isLessThanOrEqualTo(1.05);
        });
        assertThat(all.failures()).isEmpty();
    }

    private static double maxOverAvg(double[] shares) {
        var loads = IntStream.range(0, COSTS.length)
                .mapToDouble(i -> shares[i] * COSTS[i])
                .summaryStatistics();
        return loads.getMax() / loads.getAverage();
    }
}
