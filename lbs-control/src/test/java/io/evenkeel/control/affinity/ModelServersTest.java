package io.evenkeel.control.affinity;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Address;
import io.evenkeel.api.AffinitySettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Load;
import io.evenkeel.api.Metric;
import io.evenkeel.api.Report;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.control.Balancer;
import io.evenkeel.control.strategy.Strategies;
import java.util.Arrays;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Servers that each hold a few requests for several rounds, and the longer the more they hold. Every other one is slower. */
class ModelServersTest {
    private static final int SERVERS = 8;

    @ParameterizedTest
    @CsvSource({"1, 0.01", "2, 0.01", "3, 0.01", "4, 0.1"})
    void luckThatLastsMakesNoSuspectAndTheFasterGetMore(long seed, double cachePerRequest) {
        ServiceConfig plain = ServiceConfig.defaults("llm");
        ServiceConfig config = new ServiceConfig(
                "llm",
                plain.discovery(),
                plain.strategy(),
                Set.of(Metric.INFLIGHT, Metric.UTILIZATION),
                plain.interval(),
                plain.expireAfter(),
                plain.slowStart(),
                plain.clients().withAffinity(Optional.of(AffinitySettings.by(AffinitySettings.KeySource.PROMPT, ""))));
        Balancer balancer = new Balancer(config, Strategies.builtIn(), null, 0);
        Random random = new Random(seed);
        double[] weights = IntStream.range(0, SERVERS).mapToDouble(i -> 1).toArray();
        int[] held = new int[SERVERS];

        for (int round = 1; round <= 720; round++) {
            long now = round * config.interval().toNanos();
            for (int i = 0; i < SERVERS; i++) {
                double speed = (i % 2 == 0 ? 1 : 0.6) / (1 + held[i] / 20.0);
                held[i] += successes(random, 100, weights[i] / 50) - successes(random, held[i], speed / 2);
                double inflight = held[i];
                Load load = Load.of(figure -> switch (figure) {
                    case INFLIGHT -> inflight;
                    case UTILIZATION -> Math.min(1, cachePerRequest * inflight);
                    default -> Double.NaN;
                });
                balancer.report(Report.of("llm", Address.parse("10.0.0." + (i + 1) + ":80"), load), now);
            }
            weights = balancer.round(now).table().endpoints().stream()
                    .mapToDouble(row -> (double) row.weight() / Endpoint.MEAN_WEIGHT)
                    .toArray();
            assertThat(balancer.summary(now).suspects()).isEmpty();
            assertThat(Arrays.stream(weights).min().orElseThrow()).isGreaterThan(0.35);
        }

        assertThat(weights[0] + weights[2] + weights[4] + weights[6]).isBetween(4.6, 5.4);
    }

    private static int successes(Random random, int trials, double chance) {
        return (int) random.doubles(trials).filter(draw -> draw < chance).count();
    }
}
