package io.evenkeel.control;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.ClientSettings.Picker;
import io.evenkeel.api.ClusterSettings;
import io.evenkeel.proto.v1.pools.SideStatus;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.SplittableRandom;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SplitTest {
    @Property(seed = "1", tries = 12)
    void theShareHoldsAndEachSideIsLevelWhateverItsSizeItsSpeedAndTheRouting(@ForAll long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        SplitFleet fleet = new SplitFleet(seed, 36, 3 * random.nextInt(1, 4), 0.45);
        double percent = fleet.of("v2").size() * random.nextDouble(1.5, 2.5);
        boolean zoned = random.nextBoolean();
        for (int i = 0; i < fleet.machines.size(); i++) {
            fleet.machines.get(i).speed = random.nextDouble(1, 1.5);
            fleet.machines.get(i).zone = "zone-" + i % 3;
        }
        fleet.of("v2").forEach(machine -> machine.cost = 1.3);
        fleet.clientZones = List.of("zone-0", "zone-0", "zone-1", "zone-2");
        fleet.routing = new ClientSettings(
                Picker.WEIGHTED,
                random.nextBoolean() ? OptionalInt.of(12) : OptionalInt.empty(),
                zoned,
                Map.of(),
                false,
                ClusterSettings.DEFAULTS);
        fleet.split(percent);

        fleet.play(20);
        for (int round = 0; round < 60; round++) {
            fleet.play(1);
            assertThat(100 * fleet.share("v2")).isCloseTo(percent, within(0.01));
        }

        for (String side : List.of("v1", "v2")) {
            assertThat(fleet.loads(side).getMax() / fleet.loads(side).getAverage())
                    .as(side)
                    .isLessThan(1.1);
        }
    }

    @Test
    void aReleaseGoesFromNothingToEverythingAndBack() {
        SplitFleet fleet = new SplitFleet(1, 10, 0, 0.5);
        fleet.split(0);
        fleet.play(20);
        fleet.add(10, "v2");
        fleet.play(20);

        for (int percent : List.of(0, 5, 50, 100, 0)) {
            fleet.split(percent);
            fleet.play(2);
            assertThat(100 * fleet.share("v2")).isCloseTo(percent, within(0.01));
            fleet.play(10);
        }
    }

    @Test
    void aSideWithNoEndpointGivesItsShareToTheRest() {
        SplitFleet fleet = settled(1, 18, 2, 0.5, 10);

        fleet.of("v2").forEach(machine -> machine.draining = true);
        fleet.play(2);

        assertThat(fleet.share("v1")).isCloseTo(1, within(1e-9));
        assertThat(fleet.canary().getState()).isEqualTo("empty");
    }

    @Test
    void aSideThatIsTooSmallGetsWhatItCanBearUntilItGrows() {
        SplitFleet fleet = settled(1, 18, 2, 0.6, 5);
        fleet.split(40);

        for (int round = 0; round < 30; round++) {
            fleet.play(1);
            assertThat(fleet.loads("v2").getAverage()).isLessThan(0.92);
        }
        assertThat(fleet.loads("v2").getAverage()).isGreaterThan(0.78);
        assertThat(fleet.canary().getState()).isEqualTo("too_small");

        fleet.add(8, "v2");
        fleet.play(20);
        assertThat(fleet.share("v2")).isCloseTo(0.4, within(1e-4));
        assertThat(fleet.canary().getState()).isEqualTo("ok");
    }

    @Property(seed = "2", tries = 20)
    void aFailingCanaryIsCutWithinSixRounds(@ForAll long seed) {
        SplitFleet fleet = settled(seed, 18, 2, 0.4, 5);
        fleet.machines.forEach(machine -> machine.failing = 0.002);
        double failing = fleet.random.nextDouble(0.05, 1);

        fleet.of("v2").forEach(machine -> machine.failing = failing);
        fleet.play(6);

        assertThat(fleet.share("v2")).isCloseTo(0.005, within(1e-4));
        assertThat(fleet.canary().getCutBecause()).contains("of its requests failed");
    }

    @Test
    void aCutOutlastsRecoveryAndAChangeOfOwnerButNotNewEndpointsOrSettings() {
        SplitFleet fleet = settled(1, 18, 2, 0.4, 5);
        cut(fleet);
        fleet.changeOwner();
        fleet.play(30);
        assertThat(fleet.canary().getState()).isEqualTo("cut");

        fleet.split(6);
        fleet.play(3);
        assertThat(fleet.share("v2")).isCloseTo(0.06, within(1e-4));

        cut(fleet);
        fleet.of("v2").forEach(machine -> machine.instance = "second");
        fleet.play(20);
        assertThat(fleet.share("v2")).isCloseTo(0.06, within(1e-4));
    }

    @ParameterizedTest
    @CsvSource({"pid, false", "pid, true", "static, false", "static, true", "round_robin, false"})
    void withNoLoadAHandoverKeepsAZeroShareAndACutButHoldsNoSideBackForGood(String strategy, boolean takeover) {
        SplitFleet fleet = new SplitFleet(1, 18, 0, 0.4);
        fleet.reportsCpu = false;
        fleet.strategy = Map.of(strategy, 100.0);
        Runnable handOver = takeover ? fleet::takeOver : fleet::changeOwner;
        fleet.split(0);
        fleet.play(20);
        fleet.add(2, "v2");
        fleet.play(1);
        handOver.run();
        fleet.play(1);
        assertThat(fleet.share("v2")).isZero();

        fleet.split(5);
        fleet.play(1);
        assertThat(fleet.canary().getState()).isEqualTo(strategy.equals("static") ? "ok" : "warming");
        handOver.run();
        fleet.play(20);
        assertThat(fleet.share("v2")).isCloseTo(0.05, within(1e-4));

        cut(fleet);
        handOver.run();
        fleet.play(10);
        assertThat(fleet.share("v2")).isCloseTo(0.005, within(1e-4));
        fleet.split(6);
        fleet.play(3);
        assertThat(fleet.share("v2")).isCloseTo(0.06, within(1e-4));
    }

    @Test
    void aSideThatIsTooSmallIsNotOverloadedByAChangeOfOwner() {
        SplitFleet fleet = settled(1, 18, 2, 0.6, 40);
        fleet.changeOwner();

        for (int round = 0; round < 5; round++) {
            fleet.play(1);
            assertThat(fleet.loads("v2").getAverage()).isBetween(0.75, 0.92);
        }
    }

    @Property(seed = "3", tries = 10)
    void aFaultThatBothSidesHaveCutsNothing(@ForAll long seed) {
        SplitFleet fleet = settled(seed, 18, 2, 0.4, 5);
        double failing = fleet.random.nextDouble(0.01, 1);

        fleet.machines.forEach(machine -> machine.failing = failing);
        fleet.play(30);
        fleet.machines.forEach(machine -> machine.failing = 0);
        fleet.play(5);

        assertThat(fleet.canary().getState()).isEqualTo("ok");
    }

    @Test
    void oneSickMachineOfAHealthyBuildOnlyLosesItsOwnWeight() {
        SplitFleet fleet = settled(1, 18, 4, 0.4, 10);

        fleet.of("v2").get(0).failing = 0.8;
        fleet.play(30);

        assertThat(fleet.share("v2")).isCloseTo(0.1, within(1e-4));
        assertThat(fleet.of("v2").get(0).share).isLessThan(0.005);
    }

    /** For the manual's figure, add {@code -Dhours=3000 -Dseed=N}. */
    @Test
    void aHealthyCanaryIsSeldomCutAtAnyTraffic() {
        int hours = Integer.getInteger("hours", 12);
        SplittableRandom random = new SplittableRandom(Long.getLong("seed", 1));
        int cut = 0;
        for (int hour = 0; hour < hours; hour++) {
            SplitFleet fleet = settled(
                    random.nextLong(), 4, random.nextInt(1, 4), Math.pow(10, random.nextDouble(-3.5, -0.4)), 10);
            double usual = Math.pow(10, random.nextDouble(-3.5, -0.7));
            for (int round = 0; round < 720; round++) {
                // Failures come in bursts, each at one machine.
                fleet.machines.forEach(
                        machine -> machine.failing = random.nextInt(200) == 0 ? Math.min(1, 30 * usual) : usual);
                fleet.play(1);
            }
            cut += fleet.canary().hasCutBecause() ? 1 : 0;
        }
        System.out.printf("A healthy canary was cut in %d of %d hours%n", cut, hours);
        assertThat(cut).isLessThanOrEqualTo(hours / 1000);
    }

    @Test
    void theIntervalOfTheCostHoldsTheTruthOnMachinesThatTheRestNeverRanOn() {
        int fleets = Integer.getInteger("fleets", 40);
        int held = 0;
        for (int seed = 0; seed < fleets; seed++) {
            SplitFleet fleet = new SplitFleet(Long.getLong("seed", 0) + seed, 12, 3, 0.5);
            fleet.machines.forEach(machine -> machine.speed = Math.exp(fleet.random.nextGaussian(0, 0.1)));
            fleet.upkeep = fleet.random.nextDouble(0.08);
            SideStatus.Ratio ratio = costOf(fleet, 1.12);
            held += ratio.getLow() < 1.12 && ratio.getHigh() > 1.12 ? 1 : 0;
            assertThat(ratio.getHigh() / ratio.getLow()).isLessThan(2);
        }
        System.out.printf("The interval held the truth in %d of %d fleets%n", held, fleets);
        assertThat(held).isGreaterThanOrEqualTo(fleets * 9 / 10);
    }

    @Test
    void aSlowMachineIsNotTakenForADearBuild() {
        SplitFleet fleet = new SplitFleet(1, 12, 3, 0.4);
        for (int i = 0; i < 3; i++) {
            fleet.of("v1").get(i).speed = 0.6;
            fleet.of("v2").get(i).speed = 0.6;
            fleet.of("v2").get(i).host = fleet.of("v1").get(i).host;
        }

        SideStatus.Ratio ratio = costOf(fleet, 1.12);

        assertThat(ratio.getRatio()).isCloseTo(1.12, within(0.03));
        assertThat(ratio.getLow()).isBetween(1.03, 1.12);
        assertThat(ratio.getHigh()).isBetween(1.12, 1.22);
    }

    private static SideStatus.Ratio costOf(SplitFleet fleet, double cost) {
        fleet.of("v2").forEach(machine -> machine.cost = cost);
        fleet.split(12);
        fleet.play(60);
        return fleet.canary().getCpuPerRequest();
    }

    /** It heals once it has been cut. */
    private static void cut(SplitFleet fleet) {
        fleet.of("v2").forEach(machine -> machine.failing = 0.5);
        fleet.play(6);
        assertThat(fleet.canary().getState()).isEqualTo("cut");
        fleet.of("v2").forEach(machine -> machine.failing = 0);
        fleet.play(1);
    }

    private static SplitFleet settled(long seed, int old, int fresh, double utilization, double percent) {
        SplitFleet fleet = new SplitFleet(seed, old, fresh, utilization);
        fleet.split(percent);
        fleet.play(20);
        return fleet;
    }
}
