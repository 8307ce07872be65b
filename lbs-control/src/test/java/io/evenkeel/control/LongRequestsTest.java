package io.evenkeel.control;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Load;
import io.evenkeel.api.Metric;
import io.evenkeel.control.strategy.Strategies;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LongRequestsTest {
    private static final int HOUR = 720;

    private final Random random = new Random(1);

    @ParameterizedTest
    @CsvSource({
        "101, 1, 8, 0.85, 0.1, 1.1",
        "102, 1, 30, 0.85, 0.9, 1.1",
        "103, 0.6, 8, 0.85, 0.1, 0.3",
        "104, 0.6, 30, 0.85, 0.9, 0.8",
        "105, 1, 2, 0.95, 0.1, 1.5",
        "106, 1, 0.5, 0.85, 0.1, 1.08"
    })
    void equalModelServersStayNearRoundRobinUnequalOnesGainAndNoneIsSuspected(
            long seed, double slow, double seconds, double demand, double cache, double most) {
        BatchingFleet fleet =
                new BatchingFleet(new double[] {1, slow, 1, slow, 1, slow, 1, slow}, seconds, demand, 8, cache);

        BatchingFleet.Outcome outcome = fleet.play("pid", seed, HOUR);

        assertThat(outcome.p90())
                .isLessThan(most * fleet.play("round_robin", seed, HOUR).p90());
        assertThat(outcome.roundsWithSuspects()).isZero();
        assertThat(outcome.leastShare()).isGreaterThan(0.25);
    }

    @ParameterizedTest
    @CsvSource({
        "long requests wait for their window, , 1, false",
        "short ones do not, , 100, true",
        "nor do open streams beside a CPU, 0.5, 1, true"
    })
    void aQueueIsActedOnAtOnceUnlessRequestsAreLong(String name, Double cpu, double rps, boolean atOnce) {
        Rig rig = new Rig();
        rig.play(24, 4, i -> new Load(cpu == null ? null : about(cpu), null, null, about(10), rps, 0.0));

        rig.play(6, 4, i -> new Load(cpu == null ? null : about(cpu), null, null, about(i == 0 ? 40 : 10), rps, 0.0));

        assertThat(rig.share(0) < 0.9).as(name).isEqualTo(atOnce);
    }

    @Test
    void aStallOfTheWholePoolDoesNotMakeShortRequestsLong() {
        Rig rig = new Rig();
        rig.play(24, 4, i -> held(10, 100, 0));
        rig.play(12, 4, i -> held(5000, 1, 0));
        rig.play(1, 4, i -> held(10, 100, 0));

        rig.play(6, 4, i -> held(i == 0 ? 40 : 10, 100, 0));

        assertThat(rig.share(0)).isLessThan(0.9);
    }

    @Test
    void failuresDoNotWaitEvenForTheFirstWindow() {
        Rig rig = new Rig();

        rig.play(8, 4, i -> held(50, 5, i == 0 ? 4 : 0));

        assertThat(rig.share(0)).isLessThan(0.5);
    }

    @Test
    void clientsTellHowLongRequestsAreWhereServersDoNotCountThem() {
        Rig rig = new Rig(Rig.config(Rig.LISTED, Rig.PID, Metric.INFLIGHT), Strategies.builtIn(), null);
        Callers callers = new Callers(rig, 4, 1);
        Arrays.fill(callers.latency, 6);
        callers.add(40);
        callers.play(6);
        callers.own = i -> new Load(null, null, null, about(i == 0 ? 90 : 60), null, null);

        assertThat(callers.play(10)).isGreaterThan(0.99);
        assertThat(callers.play(30)).isLessThan(0.95);
    }

    @Test
    void otherStrategiesStillHearEveryReport() {
        Rig rig = new Rig(Rig.BY_REPORT, Map.of("capacity", 100.0));

        rig.play(4, 2, i -> held(10, 1 + i, 0));

        assertThat(rig.share(0)).isLessThan(0.7);
    }

    /** Figures that repeat exactly would be taken for resent ones. */
    private double about(double figure) {
        return figure * random.nextDouble(0.98, 1.02);
    }

    private Load held(double inflight, double rps, double eps) {
        return new Load(null, null, null, about(inflight), rps, eps);
    }
}
