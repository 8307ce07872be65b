package io.evenkeel.control.simulation;

import static io.evenkeel.control.simulation.History.load;
import static io.evenkeel.control.simulation.History.traffic;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.api.Metric;
import io.evenkeel.control.simulation.Scenario.Clients;
import io.evenkeel.control.simulation.Scenario.Event;
import io.evenkeel.control.simulation.Scenario.Kind;
import io.evenkeel.control.simulation.Scenario.Reports;
import io.evenkeel.control.simulation.Scenario.Servers;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HardCasesTest {
    private static final Servers MIXED = Models.servers(40, List.of(1.0, 1.3), 32, false, 0);
    private static final Clients PROMPT = Models.clients(1, 0, 0.5, 0, 1);
    private static final Reports CLEAN = Models.reports(0.02, 1, 0);

    private static History play(Servers servers, Clients clients, Reports reports, Event... events) {
        return History.of(Models.scenario(servers, clients, reports, History.USUAL, List.of(events)), 1);
    }

    private static History play(Event... events) {
        return play(MIXED, PROMPT, CLEAN, events);
    }

    /** Something happens to endpoint 0. */
    private static Event first(int at, Kind kind, double value) {
        return new Event(at, kind, 0, 1, value);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void threeGenerationsOfHardwareAreLevelWithinTwelveRounds(long seed) {
        Servers servers = Models.servers(200, List.of(1.0, 1.2, 1.45), 32, false, 0);
        History history = History.of(Models.scenario(servers, PROMPT, CLEAN, History.USUAL, List.of()), seed);

        assertThat(history.frames().get(0).maxOverAvg()).isGreaterThan(1.2);
        assertThat(history.worstFrom(12)).isLessThan(1.05);
        assertThat(history.settled()).isLessThan(1.008);
        assertThat(history.publishing()).isLessThan(0.2);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void randomSubsetsAreLevelWithinFifteenRounds(long seed) {
        Servers servers = Models.servers(100, List.of(1.0, 1.2), 32, false, 0.05);
        Clients clients = Models.clients(400, 20, 0.5, 0.15, 1);
        History history = History.of(
                Models.scenario(servers, clients, Models.reports(0.03, 1, 0), History.USUAL, List.of()), seed);

        assertThat(history.frames().get(0).maxOverAvg()).isGreaterThan(1.25);
        assertThat(history.worstFrom(15)).isLessThan(1.05);
        assertThat(history.settled()).isLessThan(1.015);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.4, 1, 2})
    void aNewcomerOfAnyStrengthIsNeverOverloadedAndGetsItsShare(double capacity) {
        History history = play(first(0, Kind.CAPACITY, capacity), first(50, Kind.JOIN, 0));

        assertThat(history.over(50, 53, traffic(0)).getMax()).isLessThan(0.2);
        assertThat(history.over(50, 150, load(0)).getMax()).isLessThan(1.08);
        assertThat(history.over(80, 150, load(0)).getMin()).isGreaterThan(0.95);
    }

    @Test
    void backgroundWorkDoesNotTrapANewcomerAtALowWeight() {
        Servers busy = Models.servers(40, List.of(1.0), 32, false, 0.3);
        History history = play(busy, Models.clients(1, 0, 0.3, 0, 1), CLEAN, new Event(50, Kind.JOIN, 0, 8, 0));

        for (int i = 0; i < 8; i++) {
            assertThat(history.frames().get(85).servers().get(i).load()).isCloseTo(1, within(0.06));
        }
    }

    @Test
    void aStalledEndpointLosesTrafficThoughItsCpuIsLow() {
        History history = play(first(40, Kind.STALL, 8), first(90, Kind.STALL, 1));

        assertThat(history.frames().get(40).servers().get(0).load()).isLessThan(0.5);
        assertThat(history.over(52, 90, traffic(0)).getMax()).isLessThan(0.3);
        assertThat(history.over(120, 150, load(0)).getMin()).isGreaterThan(0.9);
    }

    @Test
    void aMachineWithMoreCoresIsNotPunishedForHoldingMoreRequests() {
        Servers servers = Models.servers(20, List.of(1.0, 1.0, 1.0, 1.0, 8.0), 4, true, 0);

        assertThat(play(servers, PROMPT, CLEAN).worstFrom(35)).isLessThan(1.05);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 24})
    void endpointsThatFailFastLoseTrafficUntilTheyRecover(int failing) {
        History history = play(
                MIXED,
                Models.clients(1, 0, 0.3, 0, 1),
                CLEAN,
                new Event(40, Kind.ERRORS, 0, failing, 1),
                new Event(90, Kind.ERRORS, 0, failing, 0));

        assertThat(history.over(40, 90, traffic(0)).getMax()).isLessThan(1);
        assertThat(history.over(60, 90, traffic(0)).getMax()).isLessThan(0.1);
        assertThat(history.over(125, 150, load(0)).getMin()).isGreaterThan(0.9);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.05, 0.5, 1})
    void errorsAcrossTheWholeFleetMoveNothing(double rate) {
        assertThat(play(new Event(50, Kind.ERRORS, 0, 40, rate)).worstFrom(50)).isLessThan(1.02);
    }

    @Test
    void weightsHoldThroughANightOfBackgroundWork() {
        Servers servers = Models.servers(40, List.of(1.0, 1.3), 32, false, 0.1);
        History history = play(servers, PROMPT, CLEAN, first(50, Kind.DEMAND, 0.02), first(130, Kind.DEMAND, 1));

        assertThat(history.frames().subList(50, 130)).noneMatch(Frame::published);
        assertThat(history.worstFrom(130)).isLessThan(1.02);
    }

    @ParameterizedTest
    @CsvSource({"6, 1, 0", "1, 4, 0", "1, 1, 6", "3, 2, 2"})
    void slowFeedbackDoesNotOscillate(int delay, int every, double lag) {
        History history = play(MIXED, Models.clients(1, 0, 0.5, 0, delay), Models.reports(0.02, every, lag));

        assertThat(history.worstFrom(60)).isLessThan(1.04);
        assertThat(history.publishing()).isLessThanOrEqualTo(0.2);
    }

    @Test
    void heavyNoiseIsAveragedOutRatherThanChased() {
        History history = play(MIXED, PROMPT, Models.reports(0.15, 1, 0));

        assertThat(history.settled()).isLessThan(1.05);
        assertThat(history.publishing()).isLessThanOrEqualTo(0.2);
    }

    @Test
    void oneBadSampleMovesNothing() {
        assertThat(play(first(50, Kind.MISREPORT, 0.3), first(51, Kind.MISREPORT, 1))
                        .worstFrom(50))
                .isLessThan(1.02);
    }

    @Test
    void aStuckReporterKeepsItsWeightAsDemandChanges() {
        assertThat(play(first(50, Kind.STICK, 0), first(60, Kind.DEMAND, 1.5)).worstFrom(50))
                .isLessThan(1.02);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0, 0.01, 100})
    void aWildlyWrongReporterHarmsNobody(double factor) {
        // At worst the other 39 share its traffic.
        assertThat(play(first(50, Kind.MISREPORT, factor)).worstFrom(50)).isLessThan(1.02 * 40 / 39);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 32})
    void requestsInFlightAloneBalanceAService(int workers) {
        Servers servers = Models.servers(40, List.of(1.0, 1.3), workers, false, 0);
        Scenario scenario =
                Models.scenario(servers, Models.clients(1, 0, 0.75, 0, 1), CLEAN, Set.of(Metric.INFLIGHT), List.of());

        assertThat(History.of(scenario, 1).worstFrom(30)).isLessThan(1.05);
    }
}
