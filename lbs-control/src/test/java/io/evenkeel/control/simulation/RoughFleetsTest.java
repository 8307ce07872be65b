package io.evenkeel.control.simulation;

import static io.evenkeel.control.simulation.History.load;
import static io.evenkeel.control.simulation.History.traffic;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.api.Suspicion;
import io.evenkeel.control.simulation.Scenario.Clients;
import io.evenkeel.control.simulation.Scenario.Costs;
import io.evenkeel.control.simulation.Scenario.Event;
import io.evenkeel.control.simulation.Scenario.Kind;
import io.evenkeel.control.simulation.Scenario.Reports;
import io.evenkeel.control.simulation.Scenario.Routing;
import io.evenkeel.control.simulation.Scenario.Servers;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Fleets as users have them. Unless a test says otherwise, twelve equal endpoints at 50% report CPU alone. */
class RoughFleetsTest {
    private int count = 12;
    private List<Double> hardware = List.of(1.0);
    private double leastUpkeep;
    private double upkeep;
    private double errorCost = 0.35;
    private double coldCost = 1;
    private double utilization = 0.5;
    private int delay = 1;
    private boolean inflight;
    private boolean failures;
    private List<Double> shards = List.of();

    private History play(Event... events) {
        return History.of(
                new Scenario(
                        new Servers(count, hardware, 32, false, new Costs(leastUpkeep, upkeep, errorCost, coldCost, 8)),
                        new Clients(1, 0, utilization, 0, delay, List.of(1.0)),
                        new Reports(0.025, 0.1, 1, 0, inflight, failures, failures),
                        History.USUAL,
                        new Routing(0, false, List.of(), shards, false),
                        List.of(events)),
                7);
    }

    /** Something happens to endpoint 0. */
    private static Event first(int at, Kind kind, double value) {
        return new Event(at, kind, 0, 1, value);
    }

    private static double before(History history, int round) {
        return traffic(0).applyAsDouble(history.frames().get(round - 1));
    }

    @ParameterizedTest
    @CsvSource({"STALL, 7, 1, 2", "STALL, 7, 1, 12", "ERRORS, 1, 0, 2", "ERRORS, 1, 0, 3", "ERRORS, 1, 0, 40"})
    void oneWhoseLoadFallsGainsNothingAndIsNamedUntilItHeals(Kind kind, double sick, double well, int size) {
        count = size;

        History history = play(first(40, kind, sick), first(100, kind, well));

        assertThat(history.over(40, 150, traffic(0)).getMax()).isLessThan(1.08 * before(history, 40));
        assertThat(history.suspects().subList(0, 40)).allMatch(Map::isEmpty);
        assertThat(history.suspects().subList(44, 100)).containsOnly(Map.of(0, Suspicion.LOAD_FELL));
        assertThat(history.suspects().subList(112, 150)).allMatch(Map::isEmpty);
    }

    @Test
    void aHungOneStaysShedAndNamedThroughRestartsUntilItWorks() {
        History history = play(
                first(40, Kind.STALL, 1000),
                first(60, Kind.RESTART, 0),
                first(68, Kind.RESTART, 0),
                first(100, Kind.STALL, 1),
                first(100, Kind.RESTART, 0));

        assertThat(history.over(55, 100, traffic(0)).getMax()).isLessThan(0.1);
        assertThat(history.suspects().subList(55, 100)).containsOnly(Map.of(0, Suspicion.NO_WORK));
        assertThat(history.over(125, 150, traffic(0)).getMin()).isGreaterThan(0.9);
    }

    @Test
    void aHungMajorityIsNamedAndShedAsFarAsTheRestHaveRoom() {
        utilization = 0.6;

        History history = play(new Event(40, Kind.STALL, 0, 7, 1000));

        assertThat(history.suspects().subList(46, 150)).allMatch(named -> named.size() == 7);
        assertThat(history.over(70, 150, History::busiest).getMin()).isGreaterThan(0.85);
        assertThat(history.over(70, 150, History::busiest).getAverage()).isLessThan(0.99);
    }

    @Test
    void aFleetThatIdlesAtAThirdOfItsCapacityIsLevelAtItsLaunch() {
        leastUpkeep = 0.18;
        upkeep = 0.45;
        utilization = 0.005;

        History history = play(new Event(120, Kind.DEMAND, 0, count, 80));

        assertThat(history.over(100, 121, traffic(0)).getAverage()).isBetween(0.85, 1.15);
        assertThat(history.over(120, 150, History::busiest).getMax()).isLessThan(0.95);
        assertThat(history.suspects().subList(100, 150)).allMatch(Map::isEmpty);
    }

    @Test
    void oneThatSickensSlowlyGainsLittleMore() {
        History history = play(IntStream.rangeClosed(1, 80)
                .mapToObj(i -> first(30 + i, Kind.ERRORS, i / 80.0))
                .toArray(Event[]::new));

        assertThat(history.over(30, 150, traffic(0)).getMax()).isLessThan(1.12 * before(history, 30));
        assertThat(history.suspects().get(149)).containsOnlyKeys(0);
    }

    @ParameterizedTest
    @ValueSource(ints = {6, 9})
    void mostOfAFleetFallingSickDoesNotMakeTheRestLookSlow(int sick) {
        History history = play(new Event(40, Kind.ERRORS, 0, sick, 1));

        assertThat(history.over(40, 150, traffic(0)).getMax()).isLessThan(1.08 * before(history, 40));
        assertThat(history.suspects().get(149)).hasSize(sick).containsKey(0);
    }

    @Test
    void halfOfAFleetSlowingDownDoesNotMakeTheRestLookSick() {
        History history = play(new Event(40, Kind.CAPACITY, 0, 6, 0.6));

        assertThat(history.worstFrom(60)).isLessThan(1.04);
        assertThat(history.suspects()).allMatch(Map::isEmpty);
    }

    @Test
    void whenAllButOneFailThatOneKeepsItsShare() {
        failures = true;

        History history = play(new Event(40, Kind.ERRORS, 1, 11, 1));

        assertThat(history.over(40, 150, traffic(0)).getMin()).isGreaterThan(0.9);
    }

    @ParameterizedTest
    @CsvSource({"0.5, 0, 12", "0.5, 0.03, 12", "0.1, 0, 6", "0.3, 0.01, 2"})
    void oneThatDoesNoWorkFallsToAProbingShareAndComesBack(double busy, double idle, int size) {
        utilization = busy;
        leastUpkeep = upkeep = idle;
        count = size;

        History history = play(first(45, Kind.STALL, 1000), first(95, Kind.STALL, 1));

        assertThat(history.over(60, 95, traffic(0)).getMax()).isLessThan(0.12);
        assertThat(history.suspects().get(94)).isEqualTo(Map.of(0, Suspicion.NO_WORK));
        assertThat(history.over(125, 150, traffic(0)).getMin()).isGreaterThan(0.92);
        assertThat(history.suspects().get(149)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(doubles = {0, 0.04})
    void oneThatNeverWorkedIsFoundOutToo(double idle) {
        leastUpkeep = upkeep = idle;

        History history = play(first(0, Kind.STALL, 1000));

        assertThat(history.over(0, 150, traffic(0)).getMax()).isLessThan(2.01);
        assertThat(history.over(30, 150, traffic(0)).getMax()).isLessThan(0.4);
    }

    @Test
    void whenMostSeemToDoNoWorkAtMostHalfLoseTheirTraffic() {
        utilization = 0.35;
        failures = true;

        Frame last = play(new Event(40, Kind.MISREPORT, 0, 4, 0.01), new Event(70, Kind.MISREPORT, 4, 3, 0.01))
                .frames()
                .get(149);

        assertThat(last.servers().values())
                .filteredOn(server -> server.traffic() < 0.5)
                .hasSize(6);
    }

    @Test
    void oneThatFailsCheaplyFromItsFirstMomentGetsTwiceAShareAtMost() {
        errorCost = 0.15;

        assertThat(play(first(0, Kind.ERRORS, 1)).over(0, 150, traffic(0)).getMax())
                .isBetween(1.9, 2.01);
    }

    @Test
    void oneWhoseLoadDoesNotFollowItsWeightIsNamed() {
        History history = play(first(0, Kind.STALL, 8));

        assertThat(history.suspects().get(40)).isEqualTo(Map.of(0, Suspicion.UNRESPONSIVE));
    }

    @Test
    void aSuspectThatIsRestartedAndStillSickGainsNothing() {
        History history = play(first(30, Kind.ERRORS, 1), new Event(60, Kind.RESTART, 0, 12, 1));

        assertThat(history.over(30, 150, traffic(0)).getMax()).isLessThan(1.2);
        assertThat(history.suspects().get(149)).containsOnlyKeys(0);
    }

    @Test
    void aMachineThatGetsFasterIsBelievedOnlyOnFullFiguresAndOtherwiseGetsAnEqualShare() {
        hardware = List.of(1.5, 1.0, 1.0);
        Event[] neighbourLeaves = {first(0, Kind.CAPACITY, 0.5), first(50, Kind.CAPACITY, 1)};
        assertThat(play(neighbourLeaves).over(90, 150, traffic(0)).getAverage()).isCloseTo(1, within(0.02));

        inflight = failures = true;

        assertThat(play(neighbourLeaves).over(90, 150, load(0)).getMin()).isGreaterThan(0.96);
    }

    @Test
    void aReporterThatBecomesWrongByAPlausibleFactorIsGivenAwayByItsRequestsInFlight() {
        inflight = failures = true;

        assertThat(play(first(40, Kind.MISREPORT, 0.6)).worstFrom(40)).isLessThan(1.1);
    }

    @ParameterizedTest
    @CsvSource({"0.0001, 0.04", "0.0001, 0.2", "0.06, 0.08", "0.12, 0.2"})
    void whatIdleHoursTeachDoesNoHarmAtTheFirstPeak(double light, double most) {
        leastUpkeep = most / 5;
        upkeep = most;

        History history = play(first(0, Kind.DEMAND, light), first(110, Kind.DEMAND, 1));

        assertThat(history.frames().get(110).servers().values()).allMatch(server -> server.traffic() < 1.2);
    }

    @ParameterizedTest
    @CsvSource({"0.04, 1", "0.2, 1", "0.2, 4"})
    void whatLightTrafficTrulyTeachesIsInForceAtTheFirstPeak(double light, int rounds) {
        hardware = List.of(1.0, 1.9);
        upkeep = light / 50;
        delay = rounds;

        History history = play(first(0, Kind.DEMAND, light), first(110, Kind.DEMAND, 1));

        assertThat(history.worstFrom(90)).isLessThan(1.06);
        assertThat(history.suspects()).allMatch(Map::isEmpty);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.02, 0.15, 0.3, 0.5})
    void theMorningFindsTheWeightsThatTheEveningLeft(double night) {
        hardware = List.of(1.0, 1.4);
        upkeep = 0.12;

        History history = play(first(35, Kind.DEMAND, night), first(130, Kind.DEMAND, 1));

        assertThat(history.worstFrom(130)).isLessThan(1.05);
        assertThat(history.suspects()).allMatch(Map::isEmpty);
    }

    @Test
    void aNeighbourThatComesAwayFromThePeakIsStillAnswered() {
        upkeep = 0.06;

        History history = play(first(35, Kind.DEMAND, 0.5), first(70, Kind.CAPACITY, 0.5), first(130, Kind.DEMAND, 1));

        assertThat(history.worstFrom(130)).isLessThan(1.15);
    }

    @Test
    void oneThatFailsAtNightLosesItsTrafficAndHasItBackByMorning() {
        failures = true;
        leastUpkeep = upkeep = 0.08;

        History history = play(first(30, Kind.DEMAND, 0.05), first(50, Kind.ERRORS, 1), first(90, Kind.ERRORS, 0));

        assertThat(history.over(70, 90, traffic(0)).getMax()).isLessThan(0.1);
        assertThat(history.over(125, 150, traffic(0)).getMin()).isCloseTo(before(history, 30), within(0.02));
    }

    @ParameterizedTest
    @EnumSource(names = {"DEPLOY", "RESTART"})
    void aNewcomerStartsFromWhatWasLearnedOfItsHost(Kind kind) {
        hardware = List.of(2.0, 1.0, 0.6);
        coldCost = 1.5;

        History history = play(new Event(40, kind, 0, 12, 4));

        assertThat(history.over(42, 44, traffic(0)).getMin()).as("slow start").isLessThan(0.3);
        assertThat(history.over(55, 58, traffic(0)).getMin()).isGreaterThan(0.97 * before(history, 40));
        assertThat(history.worstFrom(100)).isLessThan(1.05);
        assertThat(history.suspects()).allMatch(Map::isEmpty);
    }

    @ParameterizedTest
    @CsvSource({"2, 1", "5, 1", "12, 0"})
    void slowStartNeverOverloadsTheWarm(int size, int roundsBetween) {
        count = size;

        History history = play(new Event(40, Kind.DEPLOY, 0, size - 1, roundsBetween));

        assertThat(history.over(40, 150, History::busiest).getMax()).isLessThan(1.2 * utilization);
    }

    @Test
    void aHotShardAndAColdOneAreEachLevelledWithinThemselves() {
        hardware = List.of(1.0, 1.5);
        shards = List.of(2.0, 1.0);

        History history = play();

        assertThat(history.worstFrom(25)).isLessThan(1.04);
        assertThat(history.suspects()).allMatch(Map::isEmpty);
    }

    @Test
    void aSmallServiceWithOneDeadEndpointGoesOnLevellingTheOthers() {
        count = 3;

        History history = play(new Event(30, Kind.MUTE, 2, 1, 0), first(36, Kind.CAPACITY, 0.7));

        assertThat(history.over(41, 42, traffic(0)).getMax()).isLessThan(0.92);
    }
}
