package io.evenkeel.app.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Aligned columns. A row is always one line and no cell is empty, so that {@code grep} and {@code awk} work on it. */
public final class TextTable {
    private final List<Boolean> rightAligned;
    private final List<List<String>> rows = new ArrayList<>();
    private final int[] widths;
    private final String gap;

    /** A heading that starts with {@code >} heads a column of numbers. */
    public TextTable(String... headings) {
        this(2, List.of(headings));
    }

    /** With {@code gap} spaces between the columns. */
    public TextTable(int gap, List<String> headings) {
        this.gap = " ".repeat(gap);
        rightAligned = headings.stream().map(heading -> heading.startsWith(">")).toList();
        widths = new int[headings.size()];
        add(headings.stream().map(heading -> heading.replaceFirst("^>", "")).toArray(String[]::new));
    }

    public void add(String... cells) {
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
                    .append(gap);
        }
        return line.toString().stripTrailing();
    }
}
