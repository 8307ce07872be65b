package io.evenkeel.app.cli.simulate;

import io.evenkeel.app.cli.TextTable;
import java.util.ArrayList;
import java.util.List;

/** Findings as two tables: some moments of the run, and the summary. */
final class TextReport {
    private TextReport() {}

    static String of(Findings.Page page) {
        return page.title() + "\n\n" + page.caption() + "\n" + aligned(page.course()) + "\n\n" + aligned(page.summary())
                + "\n\n" + page.legend() + "\n";
    }

    private static TextTable aligned(Findings.Table table) {
        List<String> headings = new ArrayList<>(List.of(table.headings().get(0)));
        table.headings().stream().skip(1).forEach(heading -> headings.add(">" + heading));
        TextTable text = new TextTable(3, headings);
        table.rows().forEach(row -> text.add(row.toArray(String[]::new)));
        return text;
    }
}
