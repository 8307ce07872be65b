package io.evenkeel.app.cli.status;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Aligned columns. A row is always one line and no cell is empty, so that {@code grep} and {@code awk} work on it. */
final class TextTable {
    private final List<Boolean> rightAligned;
    private final List<List<String>> rows = new ArrayList<>();
    private final int[] widths;

    /** A heading that starts with {@code >} heads a column of numbers. */
    TextTable(String... headings) {
        rightAligned =
                Stream.of(headings).map(heading -> heading.startsWith(">")).toList();
        widths = new int[headings.length];
        add(Stream.of(headings).map(heading -> heading.replaceFirst("^>", "")).toArray(String[]::new));
    }

    void add(String... cells) {
        List<String> row = Stream.of(cells)
                .map(cell -> cell.isEmpty() ? Formats.NONE : Formats.oneLine(cell))
                .toList();
        for (int i = 0; i < widths.length; i++) {
            widths[i] = Math.max(widths[i], row.get(i).length());
        }
        rows.add(row);
    }

    @Override
    public String toString() {
        return rows.stream().map(this::line).collect(Collectors.joining("\n"));
    }

    private String line(List<String> row) {
        StringBuilder line = new StringBuilder();
        for (int i = 0; i < widths.length; i++) {
            String padding = " ".repeat(widths[i] - row.get(i).length());
            line.append(rightAligned.get(i) ? padding + row.get(i) : row.get(i) + padding)
                    .append("  ");
        }
        return line.toString().stripTrailing();
    }
}
