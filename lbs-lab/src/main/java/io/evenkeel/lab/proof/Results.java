package io.evenkeel.lab.proof;

import com.google.common.collect.Table;
import com.google.common.collect.TreeBasedTable;
import io.evenkeel.lab.proof.Measurement.Result;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/**
 * The figures of one scenario, by contender and by load in percent of capacity, and what follows from them. Each is the
 * median of the runs, in which a contender that had been dropped counts as the worst.
 */
final class Results {
    /** Near the most that round robin can hold, and a load that only good balancing can. */
    static final List<Integer> COMPARED_AT = List.of(60, 85);

    private final Table<Contender, Integer, List<Result>> figures = TreeBasedTable.create();
    private final double p99Limit;
    private final int runs;

    Results(double p99Limit, int runs) {
        this.runs = runs;
        this.p99Limit = p99Limit;
    }

    void add(Contender contender, int percent, Result result) {
        figures.row(contender)
                .computeIfAbsent(percent, first -> new ArrayList<>())
                .add(result);
    }

    /**
     * The load at which p99 first passes the limit; a lucky step beyond it does not count. Between the last step that
     * held and the next, 1 / p99 is taken to fall in a straight line, as it does when a queue nears saturation.
     */
    double mostLoadHeld(Contender contender) {
        int held = 0;
        double from = 0;
        for (int percent : figures.row(contender).keySet()) {
            double p99 = median(contender, percent, Result::p99);
            double to = 1 / p99;
            if (p99 > p99Limit) {
                return held == 0 ? 0 : held + (percent - held) * (from - 1 / p99Limit) / (from - to);
            }
            held = percent;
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
            COMPARED_AT.forEach(percent -> out.print(cells(contender, percent)));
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
        ToDoubleFunction<Contender> score = contender -> median(contender, percent, figure);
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

    private String cells(Contender contender, int percent) {
        double maxOverAvg = median(contender, percent, Result::maxOverAvg);
        if (!Double.isFinite(maxOverAvg)) {
            return " – |".repeat(4);
        }
        var all = at(contender, percent).mapToDouble(Result::maxOverAvg).summaryStatistics();
        return String.format(
                Locale.ROOT,
                " %.3f%s | %s | %s | %s |",
                maxOverAvg,
                runs == 1 ? "" : String.format(Locale.ROOT, " (%.3f–%.3f)", all.getMin(), all.getMax()),
                millis(median(contender, percent, Result::p50)),
                millis(median(contender, percent, Result::p90)),
                millis(median(contender, percent, Result::p99)));
    }

    private double median(Contender contender, int percent, ToDoubleFunction<Result> figure) {
        return at(contender, percent)
                .mapToDouble(figure)
                .sorted()
                .skip(runs / 2)
                .findFirst()
                .orElse(Double.POSITIVE_INFINITY);
    }

    private Stream<Result> at(Contender contender, int percent) {
        return figures.row(contender).getOrDefault(percent, List.of()).stream();
    }
}
