package io.evenkeel.app.cli.simulate;

import java.util.List;
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.function.Function;
import java.util.stream.Stream;

/** What {@code simulate} found. As JSON, it is the command's output; the other formats show its {@link #page}. */
sealed interface Findings permits Comparison, Saving, OverflowCourse {
    Page page();

    /**
     * Text shows the course and the summary, and HTML the summary and the charts.
     *
     * @param caption says what the cells of {@code course} are
     * @param course some moments of the run
     * @param summary row n stands for line n of each chart
     */
    record Page(String title, String caption, Table course, Table summary, String legend, List<Chart> charts) {}

    /** Every column but the first holds numbers. */
    record Table(List<String> headings, List<List<String>> rows) {}

    /**
     * Lines of equal length, over time.
     *
     * @param step what lies between two points, such as a round
     * @param low the vertical axis reaches at least from this to {@code high}
     * @param mark a level to compare the lines with
     */
    record Chart(
            String name,
            String step,
            List<? extends List<? extends Number>> lines,
            double low,
            double high,
            OptionalDouble mark) {}

    /** A row of a table, with a cell for each of {@code columns} after the first. */
    static <T> List<String> line(String first, List<T> columns, Function<T, String> cell) {
        return Stream.concat(Stream.of(first), columns.stream().map(cell)).toList();
    }

    static double rounded(double figure) {
        return Math.round(figure * 1e4) / 1e4;
    }

    static List<Double> rounded(List<Double> figures) {
        return figures.stream().map(Findings::rounded).toList();
    }

    /** To a tenth of a point. */
    static String percent(double fraction) {
        return String.format(Locale.ROOT, "%.1f%%", 100 * fraction);
    }
}
