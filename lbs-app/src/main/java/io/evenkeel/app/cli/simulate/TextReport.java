package io.evenkeel.app.cli.simulate;

import io.evenkeel.app.cli.TextTable;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A comparison as two tables: a selection of rounds, and the summary. */
final class TextReport {
    private static final int EVEN_STEPS = 15;

    private TextReport() {}

    static String of(Comparison comparison) {
        TextTable byRound = table(Stream.concat(
                        Stream.of("round"), comparison.strategies().stream().map(Comparison.Row::strategy))
                .toList());
        for (int round : shownRounds(comparison.rounds())) {
            List<String> line = new ArrayList<>(List.of(Integer.toString(round)));
            for (Comparison.Row row : comparison.strategies()) {
                line.add(Comparison.ratio(row.maxOverAvgByRound().get(round)) + " ("
                        + Comparison.ratio(row.p95OverAvgByRound().get(round)) + ")");
            }
            byRound.add(line.toArray(String[]::new));
        }
        TextTable summary = table(Comparison.HEADINGS);
        comparison.strategies().forEach(row -> summary.add(row.cells().toArray(String[]::new)));
        return comparison.title() + "\n\nmax/avg (p95/avg)\n" + byRound + "\n\n" + summary + "\n\n" + Comparison.LEGEND
                + "\n";
    }

    /** Closely spaced at first, where most happens. */
    private static SortedSet<Integer> shownRounds(int rounds) {
        SortedSet<Integer> shown = new TreeSet<>(List.of(0, 2, 4, 6, 8, rounds - 1));
        IntStream.range(0, EVEN_STEPS).forEach(step -> shown.add(step * rounds / EVEN_STEPS));
        return shown.headSet(rounds);
    }

    /** Every column but the first holds numbers. */
    private static TextTable table(List<String> headings) {
        List<String> aligned = new ArrayList<>(List.of(headings.get(0)));
        headings.stream().skip(1).forEach(heading -> aligned.add(">" + heading));
        return new TextTable(3, aligned);
    }
}
