package io.evenkeel.app.cli.simulate;

import static io.evenkeel.app.cli.HtmlPage.escape;
import static io.evenkeel.app.cli.HtmlPage.plain;

import io.evenkeel.app.cli.HtmlPage;
import java.util.List;
import java.util.Locale;

/** Findings as one page, with no script and no outside request, so that it can be attached to a review. */
final class HtmlReport {
    private static final int WIDTH = 800;
    private static final int HEIGHT = 240;
    private static final int MOST_TICKS = 8;

    /** Each line has a dash as well as a colour, so that they can be told apart without it. */
    private static final String STYLE = """
            th, td { padding: .3rem .6rem; text-align: right; border-bottom: 1px solid #8884 }
            th:first-child { text-align: left; white-space: nowrap } p { opacity: .75 }
            text { fill: currentColor; font-size: 12px; opacity: .75 }
            .grid { stroke: #8883 } .level { stroke: #888; stroke-dasharray: 2 4 }
            polyline { fill: none; stroke-width: 2; stroke-linejoin: round }
            .s0 { stroke: #2b7bd6 } .s1 { stroke: #e0702b; stroke-dasharray: 7 3 }
            .s2 { stroke: #1b9e77; stroke-dasharray: 2 2 } .s3 { stroke: #b65fb0; stroke-dasharray: 9 3 2 3 }
            .s4 { stroke: #b8960c; stroke-dasharray: 4 4 } .s5 { stroke: #d64550; stroke-dasharray: 14 4 }
            .s6 { stroke: #2aa7b8; stroke-dasharray: 2 6 } .s7 { stroke: #888; stroke-dasharray: 9 2 2 2 2 2 }
            """;

    private final StringBuilder page = new StringBuilder();
    private final Findings.Page findings;

    private HtmlReport(Findings.Page findings) {
        this.findings = findings;
    }

    static String of(Findings.Page findings) {
        return new HtmlReport(findings).write();
    }

    private String write() {
        page.append(HtmlPage.opening(findings.title(), STYLE));
        summary();
        findings.charts().forEach(this::chart);
        return page.append("</html>\n").toString();
    }

    private void summary() {
        page.append("<table>\n<tr>");
        findings.summary().headings().forEach(heading -> page.append("<th scope=\"col\">" + heading + "</th>"));
        for (int i = 0; i < findings.summary().rows().size(); i++) {
            List<String> cells = findings.summary().rows().get(i);
            page.append("</tr>\n<tr><th scope=\"row\"><svg width=\"36\" height=\"10\" aria-hidden=\"true\">")
                    .append("<polyline class=\"s" + i + "\" points=\"0,5 30,5\"/></svg>")
                    .append(escape(cells.get(0)) + "</th>");
            cells.stream().skip(1).forEach(cell -> page.append("<td>" + cell + "</td>"));
        }
        page.append("</tr>\n</table>\n<p>" + escape(findings.legend()) + "</p>\n");
    }

    private void chart(Findings.Chart chart) {
        List<? extends List<? extends Number>> series = chart.lines();
        int points = series.get(0).size();
        var range = series.stream()
                .flatMap(List::stream)
                .mapToDouble(Number::doubleValue)
                .summaryStatistics();
        range.accept(chart.low());
        range.accept(chart.high());
        chart.mark().ifPresent(range);
        double step = HtmlPage.tick(range.getMax() - range.getMin(), MOST_TICKS);
        double bottom = step * Math.floor(range.getMin() / step + 1e-9);
        int steps = (int) Math.ceil((range.getMax() - bottom) / step);
        double perUnit = HEIGHT / (steps * step);
        double perPoint = (double) WIDTH / Math.max(1, points - 1);
        String name = escape(chart.name() + " by " + chart.step());
        page.append("<h2>" + name + "</h2>\n<svg role=\"img\" aria-label=\"" + name + "\"")
                .append(" viewBox=\"-45 -15 " + (WIDTH + 85) + " " + (HEIGHT + 45) + "\">\n");
        for (int i = 0; i <= steps; i++) {
            double y = HEIGHT - i * step * perUnit;
            rule("grid", y);
            label(-8, y + 4, "end", plain(bottom + i * step));
        }
        int every = (int) Math.max(1, HtmlPage.tick(points, MOST_TICKS));
        for (int point = 0; point < points; point += every) {
            label(point * perPoint, HEIGHT + 20, "middle", Integer.toString(point));
        }
        chart.mark().ifPresent(mark -> {
            double y = HEIGHT - (mark - bottom) * perUnit;
            rule("level", y);
            label(WIDTH + 6, y + 4, "start", plain(mark));
        });
        for (int i = series.size() - 1; i >= 0; i--) {
            page.append("<polyline class=\"s" + i + "\" points=\"");
            for (int point = 0; point < points; point++) {
                double y = HEIGHT - (series.get(i).get(point).doubleValue() - bottom) * perUnit;
                page.append(pixels(point * perPoint) + "," + pixels(y) + " ");
            }
            page.append("\"><title>" + escape(findings.summary().rows().get(i).get(0)) + "</title></polyline>\n");
        }
        page.append("</svg>\n");
    }

    private void rule(String style, double y) {
        page.append("<path class=\"" + style + "\" d=\"M0 " + pixels(y) + "h" + WIDTH + "\"/>\n");
    }

    private void label(double x, double y, String anchor, String text) {
        page.append("<text x=\"" + pixels(x) + "\" y=\"" + pixels(y) + "\" text-anchor=\"" + anchor + "\">" + text
                + "</text>\n");
    }

    private static String pixels(double coordinate) {
        return String.format(Locale.ROOT, "%.1f", coordinate);
    }
}
