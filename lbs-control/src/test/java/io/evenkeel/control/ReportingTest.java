package io.evenkeel.control;

import static io.evenkeel.control.Rig.address;
import static io.evenkeel.control.Rig.cpu;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.evenkeel.api.Load;
import io.evenkeel.api.Metric;
import io.evenkeel.control.Round.Outcome;
import io.evenkeel.control.membership.ReportResult;
import io.evenkeel.control.strategy.Strategies;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReportingTest {
    private static final Instant NOON = Instant.parse("2030-01-01T12:00:00Z");

    private final Rig rig = new Rig();

    @Test
    void runsOfBadLuckArePaidBackOnlyWhereRequestsAreTooFewToExplainThemOtherwise() {
        assertThat(settledGain(4)).as("20 requests a round").isGreaterThan(0.05);
        assertThat(settledGain(4000)).as("as noisy, so the meter's doing").isLessThan(0.03);
    }

    private static double settledGain(double rps) {
        Rig noisy = new Rig();
        Random random = new Random(1);
        noisy.play(
                300,
                21,
                i -> new Load(
                        0.5 * noisy.share(i) * Math.exp(0.2 * random.nextGaussian()),
                        null,
                        null,
                        null,
                        rps * noisy.share(i),
                        0.0));
        return IntStream.range(0, 21)
                .mapToDouble(i -> noisy.balancer
                        .explain(Rig.address(i), noisy.now)
                        .orElseThrow()
                        .step()
                        .gain())
                .sorted()
                .toArray()[10];
    }

    @Test
    void aReportIsUsedOnce() {
        rig.play(1, 2, i -> cpu(i == 0 ? 0.9 : 0.3));
        List<Integer> afterOneStep = rig.weights();
        rig.pass(50 * Rig.INTERVAL);

        assertThat(afterOneStep.get(0)).isLessThan(9000);
        assertThat(rig.weights()).isEqualTo(afterOneStep);
    }

    @Test
    void reportsWithinARoundAreAveraged() {
        rig.report(0, cpu(0.25));
        rig.report(0, cpu(0.75));
        rig.report(1, cpu(0.5));
        rig.pass(2 * Rig.INTERVAL);

        assertThat(rig.weights()).containsExactly(10_000, 10_000);
        assertThat(rig.balancer.status(rig.now).spread().maxOverAvg()).isEqualTo(1);
        assertThat(rig.balancer.status(rig.now).loads()).containsEntry(address(0), cpu(0.75));
    }

    @Test
    void lateAndRepeatedReportsAreIgnoredButAGoodbyeInTheSameTickIsNot() {
        assertThat(rig.report(0, cpu(0.5), false, NOON)).isEqualTo(ReportResult.ACCEPTED);
        assertThat(rig.report(0, cpu(0.9), false, NOON)).isEqualTo(ReportResult.OUT_OF_ORDER);
        assertThat(rig.report(0, cpu(0.9), true, NOON.minusSeconds(5))).isEqualTo(ReportResult.OUT_OF_ORDER);
        assertThat(rig.balancer.status(rig.now).loads()).containsEntry(address(0), cpu(0.5));
        assertThat(rig.report(0, Load.NONE, true, NOON)).isEqualTo(ReportResult.ACCEPTED);
    }

    @Test
    void aReporterWhoseClockStepsBackIsHeardAgainBeforeItCountsAsSilent() {
        int ignored = 0;
        for (int round = 0; round < 20; round++) {
            Instant time = NOON.plusSeconds(5L * round - (round < 10 ? 0 : 3600));
            ignored += rig.report(0, cpu(0.5), false, time) == ReportResult.ACCEPTED ? 0 : 1;
            rig.pass(Rig.INTERVAL);
        }

        assertThat(ignored).isEqualTo(1);
        assertThat(rig.balancer.status(rig.now).skippedRounds()).isZero();
    }

    @Test
    void aRoundFollowsTheLastReportWhateverThePhase() {
        rig.play(5, 2, i -> cpu(0.5));
        for (double period : new double[] {1.1, 0.9, 1.2, 0.7, 1.4, 1}) {
            rig.pass((long) (period * Rig.INTERVAL));
            rig.report(0, cpu(0.5));
            assertThat(rig.balancer.untilDue(rig.now)).isPositive();
            rig.report(1, cpu(0.5));
            assertThat(rig.balancer.untilDue(rig.now)).isZero();
            assertThat(rig.refresh().outcome()).isEqualTo(Outcome.STEPPED);
        }
    }

    @Test
    void eagerReportersDoNotHurryTheRounds() {
        int steps = 0;
        for (int tick = 0; tick < 300; tick++) {
            rig.now += Rig.INTERVAL / 10;
            rig.report(0, cpu(0.5));
            steps += rig.refresh().outcome() == Outcome.STEPPED ? 1 : 0;
        }

        assertThat(steps).isBetween(30, 31);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.2, 0.7, 1, 1.15, 2.5})
    void noisyReportersOutOfPhaseAtAnyPaceAreBalanced(double intervalsBetweenReports) {
        double[] capacities = {1, 1.5, 2, 1, 3};
        Random random = new Random(3);
        for (int tick = 0; tick < 150 * 5 / intervalsBetweenReports; tick++) {
            int i = tick % 5;
            rig.pass((long) (intervalsBetweenReports * Rig.INTERVAL / 5 * (0.8 + 0.4 * random.nextDouble())));
            rig.report(i, cpu(Rig.BUSY * rig.share(i) / capacities[i] * (1 + 0.08 * random.nextGaussian())));
        }

        for (int i = 0; i < 5; i++) {
            assertThat(rig.share(i)).isCloseTo(capacities[i] / 1.7, withinPercentage(4));
        }
    }

    @Test
    void aReporterThatResendsOneSampleCausesNoOvershoot() {
        rig.play(1, 2, i -> cpu(0.5));
        for (int sample = 0; sample < 25; sample++) {
            double[] loads = {0.6 * rig.share(0), 0.3 * rig.share(1)};
            rig.play(5, 2, i -> cpu(loads[i]));
            assertThat(rig.share(1) / rig.share(0)).isLessThan(2.05);
        }
        assertThat(rig.share(1) / rig.share(0)).isCloseTo(2, withinPercentage(2));
    }

    @ParameterizedTest
    @EnumSource(Metric.class)
    void onlyTheChosenMetricMovesWeights(Metric chosen) {
        Rig rig = new Rig(Rig.config(Rig.BY_REPORT, Rig.PID, chosen), Strategies.builtIn(), null);
        rig.play(40, 2, i -> {
            ToDoubleFunction<Metric> figure = metric -> 0.3 * rig.share(i) * ((metric == chosen) == (i == 0) ? 2 : 1);
            return new Load(
                    figure.applyAsDouble(Metric.CPU),
                    figure.applyAsDouble(Metric.GPU),
                    figure.applyAsDouble(Metric.UTILIZATION),
                    figure.applyAsDouble(Metric.INFLIGHT),
                    null,
                    null);
        });

        assertThat(rig.weight(1)).isCloseTo(2 * rig.weight(0), withinPercentage(2));
    }

    @Test
    void aReporterThatDoesNotRespondToTrafficStopsBeingGivenMore() {
        Random random = new Random(1);
        rig.play(100, 20, i -> cpu((i == 0 ? 0.25 : 0.5 * rig.share(i)) * (1 + 0.02 * random.nextGaussian())));

        assertThat(rig.share(0)).isLessThan(2.6);
        assertThat(rig.weights().subList(1, 20))
                .allSatisfy(w -> assertThat(w).isCloseTo(rig.weight(1), withinPercentage(2)));
    }

    @Test
    void withoutTrafficWeightsHoldAndStatusSaysWhy() {
        rig.play(30, 3, i -> new Load(0.05 * (i + 1), null, null, 0.0, 0.0, 0.0));

        assertThat(rig.weights()).containsOnly(10_000);
        assertThat(rig.balancer.status(rig.now).holding()).isEqualTo("too little traffic to learn from");
    }

    @Test
    void reportsWithoutTheChosenMetricAreNotTakenForLackOfTraffic() {
        rig.play(3, 2, i -> new Load(null, 0.5, null, null, null, null));

        assertThat(rig.balancer.status(rig.now).holding())
                .isEqualTo("every endpoint is idle, or reports none of the service's metrics");
    }
}
