package io.evenkeel.control.simulation;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * How a strategy fared in a simulation. The settled figures are means over the last third of the run.
 *
 * @param maxOverAvg by round; so is {@code p95OverAvg}
 * @param peakMaxOverAvg the mean over the rounds in which the fleet is at least three quarters as busy as it ever is
 * @param sickTraffic the most that a stalled or failing endpoint ever has, over an equal share
 * @param roundsToSettle from the last event, or from the start, until max/avg stays at {@link #LEVEL} or under
 * @param publishing the fraction of settled rounds that published a table
 * @param crossZoneShare the settled fraction of requests that left their client's zone
 * @param endpoints how many there were at the end
 */
public record Result(
        List<Double> maxOverAvg,
        List<Double> p95OverAvg,
        double peakMaxOverAvg,
        OptionalDouble sickTraffic,
        OptionalInt roundsToSettle,
        double publishing,
        double crossZoneShare,
        int endpoints) {

    public static final double LEVEL = 1.05;

    private static final double NEAR_PEAK = 0.75;

    public Result {
        maxOverAvg = List.copyOf(maxOverAvg);
        p95OverAvg = List.copyOf(p95OverAvg);
    }

    /** Plays a simulation that has not begun, for at least one round. */
    public static Result of(Simulation simulation, int rounds) {
        List<Double> max = new ArrayList<>();
        List<Double> p95 = new ArrayList<>();
        List<Double> crossing = new ArrayList<>();
        double[] busy = new double[rounds];
        DoubleStream.Builder sickTraffic = DoubleStream.builder();
        int lastEvent = simulation.events().stream()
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
            endpoints = frame.servers().size();
            busy[round] = frame.meanCpu();
            frame.servers().values().stream()
                    .filter(Frame.Server::sick)
                    .mapToDouble(Frame.Server::traffic)
                    .max()
                    .ifPresent(sickTraffic);
        }
        double peak = Arrays.stream(busy).max().orElseThrow();
        return new Result(
                max,
                p95,
                IntStream.range(0, rounds)
                        .filter(round -> busy[round] >= NEAR_PEAK * peak)
                        .mapToDouble(max::get)
                        .average()
                        .orElseThrow(),
                sickTraffic.build().max(),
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
