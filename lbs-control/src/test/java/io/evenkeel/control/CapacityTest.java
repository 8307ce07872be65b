package io.evenkeel.control;

import static io.evenkeel.control.Rig.address;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.evenkeel.api.Figure;
import io.evenkeel.api.Load;
import io.evenkeel.api.Measurement;
import io.evenkeel.control.checkpoint.LearnedCapacity;
import io.evenkeel.proto.v1.capacity.CapacityStatus;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Fleets without noise, whose figures can be worked out by hand. The target is 70%, and one endpoint may be lost. */
class CapacityTest {
    private static final double UPKEEP = 0.1;

    /** So an endpoint of speed 1 is at the target with 600 requests a second. */
    private static final double COST = 0.001;

    private Rig rig = new Rig();
    private double[] speeds = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    private double cost = COST;

    @Test
    void aSteadyDemandFarFromTheTargetGivesAReasonAndNoGuess() {
        CapacityStatus status = serve(100, 2000);

        assertThat(status.getDemandRps()).isCloseTo(2000, withinPercentage(1));
        assertThat(status.hasCapacityRps()).isFalse();
        assertThat(status.hasEndpointsNeeded()).isFalse();
        assertThat(status.getReason()).contains("has not varied");
    }

    @Test
    void aDemandThatVariesTellsUpkeepFromTheCostOfRequests() {
        CapacityStatus status = learn();

        assertThat(status.getUpkeep()).isCloseTo(UPKEEP, within(0.005));
        assertThat(status.getPeakRps()).isCloseTo(3300, withinPercentage(1));
        assertThat(status.getCapacityRps()).isBetween(5850.0, 6000.0);
        assertThat(status.getSurvivingRps()).isCloseTo(0.9 * status.getCapacityRps(), withinPercentage(0.1));
        assertThat(status.getEndpointsNeeded()).isEqualTo(6 + 1);
        assertThat(status.getEndpointsNeededNow()).isEqualTo(3 + 1);
        assertThat(status.getSafeTarget()).isCloseTo(UPKEEP + 0.6 * 6 / 7, within(0.005));
        assertThat(status.getMachinesSaved()).isCloseTo(0, within(0.05));
        assertThat(status.hasReason()).isFalse();
    }

    @Test
    void aFleetBeyondItsTargetIsShortAtOnce() {
        CapacityStatus status = serve(5, 8000);

        assertThat(status.getSurvivesPeak()).isFalse();
        // In truth 14 and one to lose. Upkeep is not known yet, and the doubt adds to them.
        assertThat(status.getEndpointsNeeded()).isBetween(15, 17);
    }

    @Test
    void machinesAreSavedAsFarAsTheSlowestIsBelowTheMean() {
        speeds = new double[] {0.5, 0.5, 0.5, 0.5, 0.5, 1.5, 1.5, 1.5, 1.5, 1.5};

        CapacityStatus status = learn();

        // Round robin fills the slow ones at half the demand, so it doubles the 5.5 that the peak takes, and the spare.
        assertThat(status.getMachinesSaved()).isBetween(6.5, 8.0);
        assertThat((status.getRoundRobinSafeTarget() - UPKEEP) / (status.getSafeTarget() - UPKEEP))
                .isCloseTo(2.0 / 3, within(0.03));
    }

    @Test
    void anImbalanceThatRemainsIsAllowedForAndSavesNothing() {
        rig = new Rig(Rig.BY_REPORT, Map.of("round_robin", 100.0));
        speeds[0] = 0.75;

        CapacityStatus status = learn();

        assertThat(status.getCapacityRps()).isCloseTo(4500, withinPercentage(2));
        assertThat(status.getMachinesSaved()).isCloseTo(0, within(1e-6));
    }

    @Test
    void weightsThatClientsIgnoreSaveNoMachine() {
        CapacityStatus status = play(30, i -> new Load(i == 0 ? 0.8 : 0.5, null, null, null, 100.0, 0.0));

        assertThat(rig.share(0)).isLessThan(0.9);
        assertThat(status.hasMachinesSaved()).isTrue();
        assertThat(status.getMachinesSaved()).isCloseTo(0, within(1e-6));
    }

    @Test
    void aCostlierReleaseShowsWithinMinutes() {
        learn();
        cost = 1.5 * COST;

        assertThat(serve(36, 3000).getCapacityRps()).isCloseTo(4000, withinPercentage(5));
    }

    @Test
    void aNightWithNoTrafficChangesNoAdviceForThePeak() {
        CapacityStatus day = learn();

        CapacityStatus night = serve(200, 0);

        assertThat(night.getEndpointsNeeded()).isEqualTo(day.getEndpointsNeeded());
        assertThat(night.getCapacityRps()).isCloseTo(day.getCapacityRps(), withinPercentage(2));
    }

    @ParameterizedTest
    @CsvSource({"0.25, 1e9", "0.25, 3000", "50, 150"})
    void oneWildReportChangesNothing(double cpu, double rps) {
        learn();
        play(1, i -> i == 0 ? new Load(cpu, null, null, null, rps, 0.0) : load(i, 1500));

        CapacityStatus status = serve(10, 1500);

        assertThat(status.getPeakRps()).isCloseTo(3300, withinPercentage(1));
        assertThat(status.getEndpointsNeeded()).isEqualTo(7);
        assertThat(status.getCapacityRps()).isBetween(5400.0, 6100.0);
    }

    @Test
    void nothingIsAdvisedWhileRequestsFailEverywhereOrManyEndpointsAreSilent() {
        learn();

        CapacityStatus failing = play(6, i -> new Load(0.12, null, null, null, 900.0, 900.0));
        CapacityStatus healed = serve(20, 1500);
        CapacityStatus silent = play(6, i -> i < 4 ? null : load(i, 1500));

        assertThat(failing.hasEndpointsNeeded()).isFalse();
        assertThat(failing.getReason()).contains("requests fail");
        assertThat(healed.getEndpointsNeeded()).isEqualTo(7);
        assertThat(silent.hasEndpointsNeeded()).isFalse();
        assertThat(silent.getReason()).contains("4 of its 10 endpoints are silent");
    }

    @Test
    void withNoCountOfRequestsAllLoadIsTakenForThem() {
        play(30, i -> Rig.cpu(0.2));
        CapacityStatus status = play(30, i -> Rig.cpu(0.45));

        assertThat(status.getEndpointsNeeded()).isEqualTo(7 + 1);
        assertThat(status.hasCapacityRps()).isFalse();
        assertThat(status.getReason()).contains("nothing counts its requests");
    }

    @Test
    void aMeasuredLimitBelowFullLoadLowersTheCapacity() {
        learn();

        rig.balancer.capacity().limit(address(0), 500, 0.6, rig.now);

        assertThat(serve(1, 1500).getCapacityRps()).isCloseTo(0.7 * 500 * 10, withinPercentage(2));
    }

    @Test
    void anOldLimitStillCapsThePlan() {
        learn();
        rig.balancer.capacity().limit(address(0), 300, 0.4, rig.now);

        CapacityStatus status = restored(rig.balancer.capacity().snapshot(rig.now), Duration.ofDays(90));

        assertThat(status.getCapacityRps()).isCloseTo(0.7 * 300 * 10, withinPercentage(2));
    }

    @Test
    void withoutLoadALimitIsTheFullScaleForAMonth() {
        IntFunction<Load> inflight = i -> new Load(null, null, null, 5.0, 100.0, 0.0);
        play(20, inflight);
        rig.balancer.capacity().limit(address(0), 200, Double.NaN, rig.now);
        LearnedCapacity stored = rig.balancer.capacity().snapshot(rig.now);

        CapacityStatus atOnce = rig.balancer.capacity().status(rig.now);
        CapacityStatus soon = play(10, inflight);
        rig = new Rig();
        rig.balancer.capacity().restore(stored, rig.now - Duration.ofDays(31).toNanos());
        CapacityStatus late = play(10, inflight);

        assertThat(atOnce.hasEndpointsNeeded()).isFalse();
        assertThat(soon.getCapacityRps()).isCloseTo(0.7 * 200 * 10, withinPercentage(2));
        assertThat(late.hasEndpointsNeeded()).isFalse();
        assertThat(late.getReason()).contains("evenkeel squeeze");
    }

    @Test
    void aPeakThatOnlySomeClientsCountedOutlastsTheEndpointsOwnCounts() {
        serveCountedByAThird(60, 3300);
        serveCountedByAThird(30, 1500);

        CapacityStatus status = serve(30, 1500);

        assertThat(status.getRequestsFrom()).isEqualTo("endpoints");
        assertThat(status.getEndpointsNeeded()).isBetween(7, 8);
    }

    @Test
    void aNewOwnerKnowsThePeakUntilItLeavesTheWindow() {
        CapacityStatus before = learn();
        LearnedCapacity stored = rig.balancer.capacity().snapshot(rig.now);

        CapacityStatus soon = restored(stored, Duration.ofDays(6));
        CapacityStatus late = restored(stored, Duration.ofDays(8));

        assertThat(soon.getEndpointsNeeded()).isEqualTo(before.getEndpointsNeeded());
        assertThat(soon.getCapacityRps()).isCloseTo(before.getCapacityRps(), withinPercentage(1));
        assertThat(late.getEndpointsNeeded()).isEqualTo(before.getEndpointsNeededNow());
    }

    private CapacityStatus restored(LearnedCapacity stored, Duration later) {
        rig = new Rig();
        rig.balancer.capacity().restore(stored, rig.now - later.toNanos());
        return serve(5, 1500);
    }

    private CapacityStatus learn() {
        serve(60, 3300);
        serve(30, 1500);
        serve(30, 3300);
        return serve(30, 1500);
    }

    private CapacityStatus serve(int rounds, double demand) {
        return play(rounds, i -> load(i, demand));
    }

    private void serveCountedByAThird(int rounds, double demand) {
        play(rounds, i -> {
            Load whole = load(i, demand);
            Load seen = new Load(null, null, null, null, whole.value(Figure.RPS) / 3, 0.0);
            rig.balancer.measure(
                    new Measurement(
                            address(i),
                            Measurement.CLIENTS_ORIGIN,
                            Measurement.Observer.CLIENTS,
                            seen,
                            List.of(),
                            false),
                    rig.now);
            return Rig.cpu(whole.value(Figure.CPU));
        });
    }

    private Load load(int endpoint, double demand) {
        double[] shares = new double[speeds.length];
        Arrays.setAll(shares, rig::share);
        double rps = demand * shares[endpoint] / Arrays.stream(shares).sum();
        return new Load(UPKEEP + rps * cost / speeds[endpoint], null, null, null, rps, 0.0);
    }

    private CapacityStatus play(int rounds, IntFunction<Load> loads) {
        for (int round = 0; round < rounds; round++) {
            rig.play(1, speeds.length, loads);
            var unused = rig.balancer.review(rig.balancer.summary(rig.now), rig.now);
        }
        return rig.balancer.capacity().status(rig.now);
    }
}
