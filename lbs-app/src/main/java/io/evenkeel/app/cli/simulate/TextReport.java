package io.evenkeel.app.cli.simulate;

import java.util.ArrayList;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.IntStream;

/** A comparison as two tables: a selection of rounds, and the summary. */
final class TextReport {
    private static final int EVEN_STEPS = 15;

    private TextReport() {}

    static String of(Comparison comparison) {
        List<List<String>> byRound = new ArrayList<>();
        byRound.add(new ArrayList<>(List.of("round")));
        comparison.strategies().forEach(row -> byRound.get(0).add(row.strategy()));
        for (int round : shownRounds(comparison.rounds())) {
            List<String> line = new ArrayList<>(List.of(Integer.toString(round)));
            for (Comparison.Row row : comparison.strategies()) {
                line.add(Comparison.ratio(row.maxOverAvgByRound().get(round)) + " ("
                        + Comparison.ratio(row.p95OverAvgByRound().get(round)) + ")");
            }
            byRound.add(line);
        }
        List<List<String>> summary = new ArrayList<>(List.of(Comparison.HEADINGS));
        comparison.strategies().forEach(row -> summary.add(row.cells()));
        return comparison.title() + "\n\nmax/avg (p95/avg)\n" + table(byRound) + "\n" + table(summary) + "\n"
                + Comparison.LEGEND + "\n";
    }

    /** Closely spaced at first, where most happens. */
    private static SortedSet<Integer> shownRounds(int rounds) {
        SortedSet<Integer> shown = new TreeSet<>(List.of(0, 2, 4, 6, 8, rounds - 1));
        IntStream.range(0, EVEN_STEPS).forEach(step -> shown.add(step * rounds / EVEN_STEPS));
        return shown.headSet(rounds);
    }

    private static String table(List<List<String>> lines) {
        int[] widths = new int[lines.get(0).size()];
        for (List<String> line : lines) {
            for (int column = 0; column < widths.length; column++) {
                widths[column] = Math.max(widths[column], line.get(column).length());
            }
        }
        StringBuilder text = new StringBuilder();
        for (List<String> line : lines) {
            for (int column = 0; column < widths.length; column++) {
                String cell = line.get(column);
                String padding = " ".repeat(widths[column] - cell.length());
                text.append(column == 0 ? cell + padding : "   " + padding + cell);
            }
            text.append('\n');
        }
        return text.toString();
    }
}
