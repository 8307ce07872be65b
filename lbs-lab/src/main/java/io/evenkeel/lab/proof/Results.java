package io.evenkeel.lab.proof;

import com.google.common.collect.Table;
import com.google.common.collect.TreeBasedTable;
import io.evenkeel.lab.proof.Measurement.Result;
import java.io.PrintStream;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToDoubleFunction;

/** The figures of one scenario, by contender and by load in percent of capacity, and what follows from them. */
final class Results {
    /** Near the most that round robin can hold, and a load that only good balancing can. */
    static final List<Integer> COMPARED_AT = List.of(60, 85);

    private final Table<Contender, Integer, Result> figures = TreeBasedTable.create();
    private final double p99Limit;

    Results(double p99Limit) {
        this.p99Limit = p99Limit;
    }

    void add(Contender contender, int percent, Result result) {
        figures.put(contender, percent, result);
    }

    /**
     * The load at which p99 first passes the limit; a lucky step beyond it does not count. Between the last step that
     * held and the next, 1 / p99 is taken to fall in a straight line, as it does when a queue nears saturation.
     */
    double mostLoadHeld(Contender contender) {
        int held = 0;
        double from = 0;
        for (Map.Entry<Integer, Result> step : figures.row(contender).entrySet()) {
            double to = 1 / step.getValue().p99();
            if (step.getValue().p99() > p99Limit) {
                return held == 0 ? 0 : held + (step.getKey() - held) * (from - 1 / p99Limit) / (from - to);
            }
            held = step.getKey();
            from = to;
        }
        return held;
    }

    /** A Markdown table. */
    void print(PrintStream out) {
        out.print("| |");
        COMPARED_AT.forEach(percent -> out.printf(Locale.ROOT, " max/avg at %d%% | p50 | p90 | p99 |", percent));
        out.println(" most load held |");
        out.println("|---".repeat(2 + 4 * COMPARED_AT.size()) + "|");
        for (Contender contender : figures.rowKeySet()) {
            out.print("| " + contender.title + " |");
            COMPARED_AT.forEach(percent -> out.print(at(contender, percent)
                    .map(result -> String.format(
                            Locale.ROOT,
                            " %.3f | %s | %s | %s |",
                            result.maxOverAvg(),
                            millis(result.p50()),
                            millis(result.p90()),
                            millis(result.p99())))
                    .orElse(" – |".repeat(4))));
            double held = mostLoadHeld(contender);
            String bound = held == Collections.max(figures.columnKeySet()) ? "at least " : "";
            out.println(held == 0 ? " none |" : String.format(Locale.ROOT, " %s%.0f%% |", bound, held));
        }
    }

    /** Prints each target with its figures. Returns whether all are met. */
    boolean judge(PrintStream out) {
        double fewer = mostLoadHeld(Contender.FEWER_MACHINES);
        double roundRobin = mostLoadHeld(Contender.ROUND_ROBIN);
        boolean met = verdict(
                out,
                fewer > 0 && fewer >= roundRobin,
                String.format(Locale.ROOT, "9 machines hold %.1f%%; round robin's 12 hold %.1f%%", fewer, roundRobin));
        Contender[] peers = Arrays.stream(Contender.values())
                .filter(contender -> contender.isPeer)
                .toArray(Contender[]::new);
        for (Contender ours : List.of(Contender.WEIGHTED, Contender.P2C)) {
            for (int percent : COMPARED_AT) {
                met &= compare(out, ours, percent, "max/avg", Result::maxOverAvg, peers);
                met &= compare(out, ours, percent, "p99", Result::p99, Contender.LEAST_OF_TWO, Contender.LEAST_OF_ALL);
            }
        }
        return met;
    }

    static String millis(double latency) {
        return Double.isFinite(latency) ? Long.toString(Math.round(latency)) : "fails";
    }

    private boolean compare(
            PrintStream out,
            Contender ours,
            int percent,
            String name,
            ToDoubleFunction<Result> figure,
            Contender... peers) {
        ToDoubleFunction<Contender> score =
                contender -> at(contender, percent).map(figure::applyAsDouble).orElse(Double.POSITIVE_INFINITY);
        Contender best =
                Arrays.stream(peers).min(Comparator.comparingDouble(score)).orElseThrow();
        double own = score.applyAsDouble(ours);
        return verdict(
                out,
                Double.isFinite(own) && own <= score.applyAsDouble(best),
                String.format(
                        Locale.ROOT,
                        "%s at %d%%: %s %.3f; %s %.3f",
                        name,
                        percent,
                        ours.title,
                        own,
                        best.title,
                        score.applyAsDouble(best)));
    }

    private static boolean verdict(PrintStream out, boolean met, String figures) {
        out.println((met ? "met     " : "MISSED  ") + figures);
        return met;
    }

    private Optional<Result> at(Contender contender, int percent) {
        return Optional.ofNullable(figures.get(contender, percent));
    }
}
