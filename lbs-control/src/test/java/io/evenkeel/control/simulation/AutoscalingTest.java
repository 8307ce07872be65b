package io.evenkeel.control.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.api.Metric;
import io.evenkeel.control.simulation.Scenario.Event;
import io.evenkeel.control.simulation.Scenario.Kind;
import io.evenkeel.control.strategy.Strategies;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.IntToDoubleFunction;
import org.junit.jupiter.api.Test;

class AutoscalingTest {
    private static final Autoscaling SETTINGS = new Autoscaling(0.8, 2, 60, 0.1, 60, 12);
    private static final Map<String, Double> ROUND_ROBIN = Map.of("round_robin", 100.0);

    @Test
    void itAtMostDoublesAndShrinksOnlyAfterTheWholeWindow() {
        ModelAutoscaler autoscaler = new ModelAutoscaler(SETTINGS, 20, 10);

        autoscaler.decide(0, 10, 10);
        assertThat(autoscaler.replicas()).isEqualTo(20);
        autoscaler.decide(3, 10, 10);
        assertThat(autoscaler.replicas()).isEqualTo(40);
        autoscaler.decide(63, 40, 0);
        assertThat(autoscaler.replicas()).isEqualTo(50);
        autoscaler.decide(66, 40, 0);
        assertThat(autoscaler.replicas()).isEqualTo(SETTINGS.min());
    }

    @Test
    void machinesArePaidForWhileTheyStartAndTheOthersCarryTheLoadMeanwhile() {
        TargetSearch search = search(new Event(24, Kind.DEMAND, 0, 1, 2));

        Bill bill = search.play(ROUND_ROBIN, 40);

        assertThat(bill.machines().subList(0, 2)).containsOnly(20);
        assertThat(bill.machines().subList(2, 10))
                .allSatisfy(count -> assertThat(count).isBetween(39, 41));
        assertThat(bill.peak()).isCloseTo(0.82, within(0.03));
        assertThat(bill.busiest().get(9)).isCloseTo(0.42, within(0.03));
        assertThat(bill.machineHours()).isCloseTo((2.5 * 20 + 7.5 * 40) / 60, within(0.15));
    }

    @Test
    void moreWorkThanAMachineCanDoCountsInThePeak() {
        Bill bill = search(new Event(24, Kind.DEMAND, 0, 1, 4)).play(ROUND_ROBIN, 40);

        assertThat(bill.peak()).isGreaterThan(1.5);
    }

    @Test
    void whenDemandHalvesSoDoesTheFleetFiveMinutesLater() {
        Bill bill = search(new Event(0, Kind.DEMAND, 0, 1, 0.5)).play(History.PID, 40);

        assertThat(bill.machines().get(4)).isEqualTo(20);
        assertThat(bill.machines().get(9)).isBetween(10, 11);
        assertThat(bill.busiest().get(9) * bill.machines().get(9)).isCloseTo(20 * 0.2, within(0.15));
    }

    @Test
    void theSearchEndsAtATargetThatHoldsBesideOneThatDoesNot() {
        SplittableRandom random = new SplittableRandom(1);
        for (int draw = 0; draw < 500; draw++) {
            double floor = random.nextDouble();
            double slope = 2 * random.nextDouble();
            double[] noise = random.doubles(102, 0, 0.05).toArray();
            IntToDoubleFunction peak = target -> Math.max(floor, slope * target / 100) + noise[target];
            List<Integer> tried = new ArrayList<>();

            Optional<Bill> found = TargetSearch.highest(
                    target -> {
                        tried.add(target);
                        return new Bill(target, 1, 1, List.of(1), List.of(peak.applyAsDouble(target)));
                    },
                    0.8,
                    66);

            int target = found.map(Bill::target).orElse(0);
            assertThat(target == 0 || peak.applyAsDouble(target) <= 0.8).isTrue();
            assertThat(target == 100 || peak.applyAsDouble(target + 1) > 0.8).isTrue();
            assertThat(tried).doesNotHaveDuplicates().hasSizeLessThanOrEqualTo(12);
        }
    }

    /** Ten minutes of twenty machines, at 40%. */
    private static TargetSearch search(Event event) {
        Scenario scenario = Models.scenario(
                Models.servers(20, List.of(1.0), 32, false, 0),
                Models.clients(1, 0, 0.4, 0, 1),
                Models.reports(0.02, 1, 0),
                Set.of(Metric.CPU),
                List.of(event));
        return new TargetSearch(scenario, SETTINGS, Strategies.builtIn(), 1, 120);
    }
}
