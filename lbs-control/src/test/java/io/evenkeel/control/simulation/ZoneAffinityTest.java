package io.evenkeel.control.simulation;

import static io.evenkeel.control.simulation.History.traffic;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.control.simulation.Scenario.Event;
import io.evenkeel.control.simulation.Scenario.Kind;
import io.evenkeel.control.simulation.Scenario.Reports;
import io.evenkeel.control.simulation.Scenario.Routing;
import io.evenkeel.control.simulation.Scenario.Servers;
import io.evenkeel.control.simulation.Scenario.Zone;
import io.evenkeel.control.strategy.Strategies;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ZoneAffinityTest {
    private static final Servers SIXTY = Models.servers(60, List.of(1.0, 1.2), 32, false, 0.03);
    private static final List<Zone> EVEN = List.of(new Zone(1, 1), new Zone(1, 1), new Zone(1, 1));
    private static final List<Zone> CROWDED = List.of(new Zone(20, 70), new Zone(40, 15), new Zone(40, 15));
    private static final Reports CLEAN = Models.reports(0.02, 1, 0);

    private static Scenario scenario(Routing routing, int delay, Reports reports, Event... events) {
        return Models.scenario(
                SIXTY, Models.clients(600, 0, 0.5, 0, delay), reports, History.USUAL, routing, List.of(events));
    }

    /** Something befalls the first of three even zones. */
    private static History play(Reports reports, Event... events) {
        return History.of(scenario(Models.routing(0, true, EVEN), 1, reports, events), 1);
    }

    private static DoubleSummaryStatistics crossing(History history, int from, int to) {
        return history.over(from, to, Frame::crossZoneShare);
    }

    @ParameterizedTest
    @CsvSource({"0, 0.02, true", "0, 0.1, true", "0, 0.1, false", "12, 0.02, true"})
    void withEvenZonesTrafficStaysAtHome(int subset, double noise, boolean requests) {
        History history =
                History.of(scenario(Models.routing(subset, true, EVEN), 1, Models.reports(noise, 1, 0, requests)), 1);

        assertThat(crossing(history, 0, 150).getMax()).isLessThan(0.05);
        assertThat(history.settled()).isLessThan(1.01 + noise / 2);
        assertThat(history.publishing()).isLessThanOrEqualTo(0.2);
    }

    /** Half of all traffic is the least that can cross, if the zones are to be level. */
    @ParameterizedTest
    @CsvSource({"0, 1, 0, true", "0, 1, 0, false", "0, 4, 0, true", "0, 2, 3, true", "12, 1, 0, true"})
    void aCrowdedZoneSpillsJustEnoughAndHoldsStill(int subset, int delay, double lag, boolean requests) {
        History history = History.of(
                scenario(Models.routing(subset, true, CROWDED), delay, Models.reports(0.02, 1, lag, requests)), 1);

        // From the first table that any report has gone into.
        assertThat(history.over(delay + 1, 150, History::busiest).getMax()).isLessThan(0.8);
        assertThat(history.worstFrom(50)).isLessThan(1.07);
        assertThat(crossing(history, 50, 150).getMin()).isGreaterThan(0.48);
        assertThat(crossing(history, 50, 150).getMax()).isLessThan(0.505);
        assertThat(history.publishing()).isLessThanOrEqualTo(0.2);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void switchedOnUnderTrafficItSaturatesNobodyAndReportsTheCrossZoneShare(int delay) {
        Simulation simulation = new Simulation(
                scenario(Models.routing(0, false, CROWDED), delay, CLEAN),
                Strategies.builtIn(),
                Map.of("pid", 100.0),
                1);
        assertThat(Result.of(simulation, 30).crossZoneShare()).isGreaterThan(0.7);
        assertThat(simulation.balancer().summary(simulation.now()).crossZoneShare())
                .isNull();

        simulation
                .balancer()
                .configure(
                        Simulation.config(scenario(Models.routing(0, true, CROWDED), delay, CLEAN), History.PID),
                        simulation.now());
        History history = History.of(simulation);

        assertThat(history.over(0, 150, History::busiest).getMax()).isLessThan(0.85);
        assertThat(crossing(history, 50, 150).getMax()).isLessThan(0.505);
        assertThat(simulation.balancer().summary(simulation.now()).crossZoneShare())
                .isCloseTo(history.frames().get(149).crossZoneShare(), within(0.01));
    }

    @ParameterizedTest
    @CsvSource({
        "CROWD, 2.5, 0.222, true",
        "CROWD, 2.5, 0.222, false",
        "CAPACITY, 0.5, 0.133, true",
        "CAPACITY, 0.5, 0.133, false"
    })
    void aZoneThatIsOverloadedOrWeakSpillsAndTakesItsTrafficBack(
            Kind kind, double value, double toBeLevel, boolean requests) {
        History history = play(
                Models.reports(0.02, 1, 0, requests), new Event(30, kind, 0, 20, value), new Event(90, kind, 0, 20, 1));

        assertThat(crossing(history, 30, 90).getMax()).isLessThan(toBeLevel + 0.01);
        assertThat(history.over(55, 90, Frame::maxOverAvg).getMax()).isLessThan(1.07);
        assertThat(crossing(history, 115, 150).getMax()).isLessThan(0.01);
        assertThat(history.worstFrom(120)).isLessThan(1.04);
    }

    @ParameterizedTest
    @ValueSource(ints = {10, 20})
    void aZoneThatLosesEndpointsOrEmptiesIsServedByTheOthersUntilTheyReturn(int lost) {
        History history = play(CLEAN, new Event(30, Kind.LEAVE, 0, lost, 0), new Event(80, Kind.JOIN, 0, lost, 0));

        assertThat(history.over(50, 80, Frame::maxOverAvg).getMax()).isLessThan(1.07);
        assertThat(history.over(80, 150, History::busiest).getMax()).isLessThan(0.9);
        assertThat(crossing(history, 110, 150).getMax()).isLessThan(0.01);
        assertThat(history.worstFrom(120)).isLessThan(1.04);
    }

    @Test
    void aZoneThatFailsFastLosesEvenItsOwnClientsUntilItRecovers() {
        History history = play(CLEAN, new Event(30, Kind.ERRORS, 0, 20, 1), new Event(70, Kind.ERRORS, 0, 20, 0));

        assertThat(history.over(50, 70, traffic(0)).getMax()).isLessThan(0.1);
        assertThat(crossing(history, 120, 150).getMax()).isLessThan(0.01);
    }

    @Property(seed = "1", tries = 40)
    void anyZonesSettleNearLevelWithoutOscillating(@ForAll long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        List<Zone> zones = Stream.generate(() -> new Zone(random.nextDouble(1, 4), random.nextDouble(0.01, 1)))
                .limit(random.nextInt(2, 6))
                .toList();
        Scenario scenario = Models.scenario(
                Models.servers(random.nextInt(20, 60), List.of(1.0, random.nextDouble(1, 2)), 32, false, 0.02),
                Models.clients(500, 0, random.nextDouble(0.2, 0.6), random.nextDouble(0.15), random.nextInt(4)),
                Models.reports(random.nextDouble(0.01, 0.05), 1, random.nextInt(3), random.nextBoolean()),
                History.USUAL,
                Models.routing(random.nextInt(4) == 0 ? 12 : 0, true, zones),
                List.of());

        History history = History.of(scenario, seed);

        DoubleSummaryStatistics crossing = crossing(history, 100, 150);
        assertThat(history.worstFrom(100)).as("%s", scenario).isLessThan(1.09);
        assertThat(crossing.getMax() - crossing.getMin()).as("%s", scenario).isLessThan(0.02);
        assertThat(history.publishing()).as("%s", scenario).isLessThanOrEqualTo(0.2);
    }
}
