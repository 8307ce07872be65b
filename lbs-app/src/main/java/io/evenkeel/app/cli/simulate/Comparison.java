package io.evenkeel.app.cli.simulate;

import io.evenkeel.control.simulation.Result;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What {@code simulate} found. As JSON, this is the command's output. */
record Comparison(String fleet, int endpoints, int rounds, long seed, List<Row> strategies) {
    static final List<String> HEADINGS = List.of(
            "strategy",
            "max/avg",
            "p95/avg",
            "at peak",
            "sick share",
            "rounds to settle",
            "machines saved",
            "publishing",
            "cross-zone");

    static final String LEGEND = """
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
                    result.maxOverAvg().stream().map(Row::rounded).toList(),
                    result.p95OverAvg().stream().map(Row::rounded).toList());
        }

        /** One for each of {@link #HEADINGS}. */
        List<String> cells() {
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

        private static double rounded(double figure) {
            return Math.round(figure * 1e4) / 1e4;
        }
    }

    String title() {
        return fleet + ": " + endpoints + " endpoints, " + rounds + " rounds, seed " + seed;
    }

    static String ratio(double figure) {
        return String.format(Locale.ROOT, "%.3f", figure);
    }
}
