package io.evenkeel.control.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;

/**
 * How a strategy fared in a simulation. The settled figures are means over the last third of the run.
 *
 * @param maxOverAvg by round; so is {@code p95OverAvg}
 * @param roundsToSettle from the last event, or from the start, until max/avg stays at {@link #LEVEL} or under
 * @param publishing the fraction of settled rounds that published a table
 * @param crossZoneShare the settled fraction of requests that left their client's zone
 * @param endpoints how many there were at the end
 */
public record Result(
        List<Double> maxOverAvg,
        List<Double> p95OverAvg,
        OptionalInt roundsToSettle,
        double publishing,
        double crossZoneShare,
        int endpoints) {

    public static final double LEVEL = 1.05;

    public Result {
        maxOverAvg = List.copyOf(maxOverAvg);
        p95OverAvg = List.copyOf(p95OverAvg);
    }

    /** Plays a simulation that has not begun, for at least one round. */
    public static Result of(Simulation simulation, int rounds) {
        List<Double> max = new ArrayList<>();
        List<Double> p95 = new ArrayList<>();
        List<Double> crossing = new ArrayList<>();
        int lastEvent = simulation.scenario().events().stream()
                .mapToInt(Scenario.Event::at)
                .filter(at -> at < rounds)
                .max()
                .orElse(0);
        int levelFrom = lastEvent;
        int publications = 0;
        int endpoints = 0;
        for (int round = 0; round < rounds; round++) {
            Frame frame = simulation.step();
            max.add(frame.maxOverAvg());
            p95.add(frame.p95OverAvg());
            crossing.add(frame.crossZoneShare());
            levelFrom = frame.maxOverAvg() > LEVEL ? Math.max(levelFrom, round + 1) : levelFrom;
            publications += frame.published() && round >= settledFrom(rounds) ? 1 : 0;
            endpoints = frame.endpoints();
        }
        return new Result(
                max,
                p95,
                levelFrom < rounds ? OptionalInt.of(levelFrom - lastEvent) : OptionalInt.empty(),
                (double) publications / (rounds - settledFrom(rounds)),
                settled(crossing),
                endpoints);
    }

    public double settledMaxOverAvg() {
        return settled(maxOverAvg);
    }

    public double settledP95OverAvg() {
        return settled(p95OverAvg);
    }

    /** A fleet is sized for its busiest endpoint. This many could go before it is as busy as under the baseline. */
    public int machinesSaved(Result baseline) {
        return (int) (endpoints * (1 - settledMaxOverAvg() / baseline.settledMaxOverAvg()));
    }

    private static double settled(List<Double> byRound) {
        return byRound.stream()
                .skip(settledFrom(byRound.size()))
                .mapToDouble(Double::doubleValue)
                .average()
                .orElseThrow();
    }

    private static int settledFrom(int rounds) {
        return 2 * rounds / 3;
    }
}
