package io.evenkeel.app.cli.squeeze;

import static io.evenkeel.app.cli.HtmlPage.escape;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Ascii;
import com.google.common.collect.Lists;
import com.google.errorprone.annotations.FormatMethod;
import io.evenkeel.app.cli.HtmlPage;
import java.util.List;
import java.util.Locale;

/** A test's report as one page, with no script and no outside request: each figure against the requests that were served. */
final class SqueezeChart {
    private static final int WIDTH = 800;
    private static final int HEIGHT = 200;

    /** The marks differ in shape as well as in colour. */
    private static final String STYLE = """
            th, td { padding: .2rem .6rem; text-align: right; border-bottom: 1px solid #8884 }
            text { fill: currentColor; font-size: 12px; opacity: .75 }
            .grid { stroke: #8883 } .limit { stroke: #d64550; stroke-dasharray: 4 4 }
            .own { fill: #2b7bd6; color: #2b7bd6 } .harm { fill: #d64550; color: #d64550 }
            .others { fill: none; stroke: #888; color: #888 }
            """;

    private final StringBuilder page = new StringBuilder();
    private final JsonNode report;

    /** From zero, in at most five round steps. */
    private record Axis(double step, int steps) {
        static Axis upTo(double greatest) {
            double span = Math.max(greatest, 0.01);
            double step = HtmlPage.tick(span, 5);
            return new Axis(step, (int) Math.ceil(span / step));
        }

        double fraction(double value) {
            return value / (step * steps);
        }

        String label(int index) {
            return HtmlPage.plain(index * step);
        }
    }

    private SqueezeChart(JsonNode report) {
        this.report = report;
    }

    static String page(JsonNode report) {
        return new SqueezeChart(report).write();
    }

    private String write() {
        page.append(HtmlPage.opening("Squeeze test of " + report.path("service").asText(), STYLE));
        SqueezeText.summary(report)
                .forEach(line -> page.append("<p>" + escape(line).replaceAll("`(.*?)`", "<code>$1</code>") + "</p>\n"));
        page.append(
                        "<p><span class=\"own\">&#9679;</span> a step <span class=\"harm\">&#9632;</span> one that did harm")
                .append(" <span class=\"others\">&#9675;</span> the other endpoints meanwhile</p>\n");
        chart("Latency (ms)", "latency_seconds", 1000);
        chart("Load (%)", "load", 100);
        chart("Errors (%)", "error_rate", 100);
        page.append("<h2>Steps</h2>\n<table>\n");
        row("th", Lists.transform(SqueezeText.HEADINGS, heading -> Ascii.toLowerCase(heading.replace(">", ""))));
        report.path("steps").forEach(step -> row("td", SqueezeText.cells(step)));
        return page.append("</table>\n</html>").toString();
    }

    /** A figure that was never above zero has no chart. */
    private void chart(String name, String figure, double scale) {
        if (greatest("/endpoint/" + figure) == 0) {
            return;
        }
        Axis across = Axis.upTo(greatest("/endpoint/rps"));
        Axis up = Axis.upTo(scale * Math.max(greatest("/endpoint/" + figure), greatest("/others/" + figure)));
        String title = name + " by requests a second";
        add(
                "<h2>%s</h2>\n<svg role=\"img\" aria-label=\"%1$s\" viewBox=\"-55 -20 %d %d\">",
                title, WIDTH + 85, HEIGHT + 50);
        for (int i = 0; i <= up.steps; i++) {
            double y = HEIGHT * (1 - (double) i / up.steps);
            add(
                    "<path class=\"grid\" d=\"M0 %.1fh%d\"/><text x=\"-8\" y=\"%.1f\" text-anchor=\"end\">%s</text>",
                    y, WIDTH, y + 4, up.label(i));
        }
        for (int i = 0; i <= across.steps; i++) {
            add(
                    "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text>",
                    WIDTH * i / across.steps, HEIGHT + 20, across.label(i));
        }
        if (report.has("limit")) {
            double x = WIDTH * across.fraction(report.at("/limit/rps").asDouble());
            add(
                    "<path class=\"limit\" d=\"M%.1f 0v%d\"/><text x=\"%1$.1f\" y=\"-6\" text-anchor=\"middle\">limit</text>",
                    x, HEIGHT);
        }
        for (JsonNode step : report.path("steps")) {
            double x = WIDTH * across.fraction(step.at("/endpoint/rps").asDouble());
            for (String side : List.of("others", "endpoint")) {
                JsonNode value = step.path(side).path(figure);
                if (value.isNumber()) {
                    mark(
                            side.equals("others") ? side : step.has("sign") ? "harm" : "own",
                            x,
                            HEIGHT * (1 - up.fraction(scale * value.asDouble())));
                }
            }
        }
        add("</svg>");
    }

    private void mark(String style, double x, double y) {
        if (style.equals("harm")) {
            add("<rect class=\"harm\" x=\"%.1f\" y=\"%.1f\" width=\"9\" height=\"9\"/>", x - 4.5, y - 4.5);
        } else {
            add("<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"4\"/>", style, x, y);
        }
    }

    private void row(String tag, List<String> cells) {
        page.append("<tr>");
        cells.forEach(cell -> page.append("<" + tag + ">" + escape(cell) + "</" + tag + ">"));
        page.append("</tr>\n");
    }

    private double greatest(String pointer) {
        return report.path("steps")
                .valueStream()
                .mapToDouble(step -> step.at(pointer).asDouble())
                .max()
                .orElse(0);
    }

    @FormatMethod
    private void add(String format, Object... values) {
        page.append(String.format(Locale.ROOT, format, values)).append('\n');
    }
}
