package io.evenkeel.control;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Load;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.Measurement.Observer;
import io.evenkeel.control.SampledFleet.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.DoubleUnaryOperator;
import org.junit.jupiter.api.Test;

/** The law on the slow CPU figures of Kubernetes, alone and beside clients' quick ones. */
class SampledCpuTest {
    private static final int SEEDS = 4;
    private static final List<Path> METRICS_APIS = List.of(Path.METRICS_API, Path.SLOW_METRICS_API);

    @Test
    void kubeletsLevelAnUnevenFleetWithinFourMinutesAndItStaysLevel() {
        for (int size : List.of(3, 10, 40)) {
            each(size, Path.KUBELET, fleet -> {
                double[] first = fleet.run(240);
                assertThat(first[0]).isGreaterThanOrEqualTo(1.4);
                assertThat(first[239]).isLessThanOrEqualTo(1.05);
                assertThat(most(fleet.run(300))).isLessThanOrEqualTo(1.05);
            });
        }
    }

    @Test
    void theMetricsApiIsNoWorseThanRoundRobinOnTheWayHoweverDemandMoves() {
        List<DoubleUnaryOperator> demands = List.of(
                second -> 0.5,
                second -> 0.5 + 0.15 * Math.sin(second / 29),
                second -> (int) second / 100 % 2 == 0 ? 0.35 : 0.7);
        for (Path path : METRICS_APIS) {
            demands.forEach(demand -> each(10, path, fleet -> {
                fleet.demand = demand;
                double[] spread = fleet.run(900);
                assertThat(most(spread)).isLessThan(1.03 * spread[0]);
                assertThat(Arrays.stream(spread, 700, 900).average().orElseThrow())
                        .isLessThan(1.05);
            }));
        }
    }

    @Test
    void anEvenFleetIsLeftEven() {
        for (Path path : List.of(Path.KUBELET, Path.METRICS_API, Path.SLOW_METRICS_API)) {
            each(10, path, fleet -> {
                fleet.pods.forEach(pod -> pod.cost = 1);
                assertThat(most(fleet.run(600))).isLessThan(1.05);
            });
        }
    }

    @Test
    void aPodThatHangsGainsNothingAndLosesItsTraffic() {
        each(10, Path.KUBELET, fleet -> {
            fleet.run(400);
            fleet.pods.get(5).hung = true;
            for (int i = 0; i < 60; i++) {
                fleet.run(5);
                assertThat(fleet.share(5)).isLessThan(1.05);
            }
            assertThat(fleet.share(5)).isLessThan(0.15);
        });
    }

    @Test
    void inAFleetThatRunsAboveItsRequestsAPodThatFailsCheaplyGainsNothing() {
        SampledFleet fleet = new SampledFleet(1, 10, Path.KUBELET);
        fleet.demand = second -> 3;
        assertThat(fleet.run(600)[239]).isLessThanOrEqualTo(1.05);

        fleet.pods.get(5).cost /= 3;
        fleet.run(300);
        assertThat(fleet.share(5)).isLessThanOrEqualTo(1);
    }

    @Test
    void theFewCallsThatAreOpenByChanceCutNoHealthyPod() {
        SampledFleet fleet = new SampledFleet(1, 10, Path.KUBELET);
        fleet.clientsReport = true;
        fleet.demand = second -> 0.2;
        for (int i = 0; i < 120; i++) {
            fleet.run(5);
            assertThat(fleet.reasons()).noneMatch(reason -> reason.contains("Clients"));
        }
    }

    @Test
    void aPodWhoseReportsStopIsNotMisjudgedWhereItsHostCountsInAnotherUnit() {
        Rig rig = new Rig(Rig.LISTED, Rig.PID);
        rig.balancer.list(Rig.listed(1, 1, 1, 1), rig.now);
        for (int round = 0; round < 60; round++) {
            boolean stopped = round > 20;
            for (int pod = 0; pod < 4 && round % 3 == 0; pod++) {
                Load ofRequest = Rig.cpu(2 * rig.share(pod));
                rig.balancer.measure(
                        new Measurement(Rig.address(pod), "kubernetes", Observer.HOST, ofRequest), rig.now);
            }
            rig.play(1, 4, pod -> stopped && pod == 0 ? null : Rig.cpu(0.5 * rig.share(pod)));
        }
        assertThat(rig.row(0).state()).isEqualTo(Endpoint.State.ACTIVE);
        assertThat(rig.share(0)).isBetween(0.97, 1.03);
    }

    private static void each(int size, Path path, Consumer<SampledFleet> check) {
        for (int seed = 0; seed < SEEDS; seed++) {
            SampledFleet fleet = new SampledFleet(seed, size, path);
            fleet.clientsReport = seed % 2 == 1;
            check.accept(fleet);
        }
    }

    private static double most(double[] spread) {
        return Arrays.stream(spread).max().orElseThrow();
    }
}
