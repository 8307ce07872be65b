package io.evenkeel.app.cli.simulate;

import static io.evenkeel.app.cli.simulate.Findings.rounded;

import com.google.common.collect.Lists;
import io.evenkeel.control.simulation.Result;
import java.util.List;
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** How level each strategy keeps a fleet. */
record Comparison(String fleet, int endpoints, int rounds, long seed, List<Row> strategies) implements Findings {
    private static final int EVEN_STEPS = 15;

    private static final List<String> HEADINGS = List.of(
            "strategy",
            "max/avg",
            "p95/avg",
            "at peak",
            "sick share",
            "rounds to settle",
            "machines saved",
            "publishing",
            "cross-zone");

    private static final String LEGEND = """
            Max/avg and p95/avg are of true CPU. They and publishing (the rounds that sent a new table)
            are means over the last third of the run. At peak is max/avg in the busiest rounds. Sick share
            is the most that a sick endpoint had, over an equal share. Settled means that max/avg stays at
            %s or under, counted from the last event. Machines saved is an estimate, against round_robin.""".formatted(Result.LEVEL);

    record Row(
            String strategy,
            double maxOverAvg,
            double p95OverAvg,
            double peakMaxOverAvg,
            @Nullable Double sickShare,
            @Nullable Integer roundsToSettle,
            int machinesSaved,
            double publishing,
            double crossZoneShare,
            List<Double> maxOverAvgByRound,
            List<Double> p95OverAvgByRound) {

        static Row of(String strategy, Result result, Result baseline) {
            return new Row(
                    strategy,
                    rounded(result.settledMaxOverAvg()),
                    rounded(result.settledP95OverAvg()),
                    rounded(result.peakMaxOverAvg()),
                    result.sickTraffic().isPresent()
                            ? rounded(result.sickTraffic().getAsDouble())
                            : null,
                    result.roundsToSettle().isPresent()
                            ? result.roundsToSettle().getAsInt()
                            : null,
                    result.machinesSaved(baseline),
                    rounded(result.publishing()),
                    rounded(result.crossZoneShare()),
                    rounded(result.maxOverAvg()),
                    rounded(result.p95OverAvg()));
        }

        /** One for each of {@link #HEADINGS}. */
        private List<String> cells() {
            return List.of(
                    strategy,
                    ratio(maxOverAvg),
                    ratio(p95OverAvg),
                    ratio(peakMaxOverAvg),
                    sickShare == null ? "-" : ratio(sickShare),
                    roundsToSettle == null ? "never" : roundsToSettle.toString(),
                    Integer.toString(machinesSaved),
                    Math.round(100 * publishing) + "%",
                    Math.round(100 * crossZoneShare) + "%");
        }

        private String at(int round) {
            return ratio(maxOverAvgByRound.get(round)) + " (" + ratio(p95OverAvgByRound.get(round)) + ")";
        }
    }

    @Override
    public Page page() {
        return new Page(
                fleet + ": " + endpoints + " endpoints, " + rounds + " rounds, seed " + seed,
                "max/avg (p95/avg)",
                new Table(
                        Findings.line("round", strategies, Row::strategy),
                        shownRounds().stream()
                                .map(round -> Findings.line(Integer.toString(round), strategies, row -> row.at(round)))
                                .toList()),
                new Table(HEADINGS, Lists.transform(strategies, Row::cells)),
                LEGEND,
                List.of(chart("max/avg", Row::maxOverAvgByRound), chart("p95/avg", Row::p95OverAvgByRound)));
    }

    /** Closely spaced at first, where most happens. */
    private SortedSet<Integer> shownRounds() {
        SortedSet<Integer> shown = new TreeSet<>(List.of(0, 2, 4, 6, 8, rounds - 1));
        IntStream.range(0, EVEN_STEPS).forEach(step -> shown.add(step * rounds / EVEN_STEPS));
        return shown.headSet(rounds);
    }

    private Chart chart(String name, Function<Row, List<Double>> figures) {
        return new Chart(
                name, "round", strategies.stream().map(figures).toList(), 1, 1.1, OptionalDouble.of(Result.LEVEL));
    }

    private static String ratio(double figure) {
        return String.format(Locale.ROOT, "%.3f", figure);
    }
}
