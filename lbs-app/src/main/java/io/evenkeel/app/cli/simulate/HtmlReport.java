package io.evenkeel.app.cli.simulate;

import com.google.common.html.HtmlEscapers;
import io.evenkeel.control.simulation.Result;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** A comparison as one page, with no script and no outside request, so that it can be attached to a review. */
final class HtmlReport {
    private static final int WIDTH = 800;
    private static final int HEIGHT = 240;

    /** Each strategy has a dash as well as a colour, so that the lines can be told apart without it. */
    private static final String STYLE = """
            :root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
            body { max-width: 56rem; margin: 2rem auto; padding: 0 1rem }
            h1 { font-size: 1.4rem } h2 { font-size: 1.1rem; margin: 2rem 0 0 }
            table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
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
    private final Comparison comparison;

    private HtmlReport(Comparison comparison) {
        this.comparison = comparison;
    }

    static String of(Comparison comparison) {
        return new HtmlReport(comparison).write();
    }

    private String write() {
        String title = escape(comparison.title());
        page.append("<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n")
                .append("<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n")
                .append("<title>" + title + "</title>\n<style>\n" + STYLE + "</style>\n<h1>" + title + "</h1>\n");
        summary();
        chart("max/avg", Comparison.Row::maxOverAvgByRound);
        chart("p95/avg", Comparison.Row::p95OverAvgByRound);
        return page.append("</html>\n").toString();
    }

    private void summary() {
        page.append("<table>\n<tr>");
        Comparison.HEADINGS.forEach(heading -> page.append("<th scope=\"col\">" + heading + "</th>"));
        for (int i = 0; i < comparison.strategies().size(); i++) {
            List<String> cells = comparison.strategies().get(i).cells();
            page.append("</tr>\n<tr><th scope=\"row\"><svg width=\"36\" height=\"10\" aria-hidden=\"true\">")
                    .append("<polyline class=\"s" + i + "\" points=\"0,5 30,5\"/></svg>")
                    .append(escape(cells.get(0)) + "</th>");
            cells.stream().skip(1).forEach(cell -> page.append("<td>" + cell + "</td>"));
        }
        page.append("</tr>\n</table>\n<p>" + Comparison.LEGEND + "</p>\n");
    }

    private void chart(String name, Function<Comparison.Row, List<Double>> figures) {
        List<List<Double>> series =
                comparison.strategies().stream().map(figures).toList();
        var range = series.stream()
                .flatMap(List::stream)
                .mapToDouble(Double::doubleValue)
                .summaryStatistics();
        double step = tick(Math.max(range.getMax(), 1.1) - Math.min(range.getMin(), 1));
        double bottom = step * Math.floor(Math.min(range.getMin(), 1) / step + 1e-9);
        int steps = (int) Math.ceil((Math.max(range.getMax(), 1.1) - bottom) / step);
        double perUnit = HEIGHT / (steps * step);
        double perRound = (double) WIDTH / Math.max(1, comparison.rounds() - 1);
        page.append("<h2>" + name + " by round</h2>\n<svg role=\"img\" aria-label=\"" + name + " by round\"")
                .append(" viewBox=\"-45 -15 " + (WIDTH + 85) + " " + (HEIGHT + 45) + "\">\n");
        for (int i = 0; i <= steps; i++) {
            double y = HEIGHT - i * step * perUnit;
            rule("grid", y);
            label(-8, y + 4, "end", plain(bottom + i * step));
        }
        int every = (int) Math.max(1, tick(comparison.rounds()));
        for (int round = 0; round < comparison.rounds(); round += every) {
            label(round * perRound, HEIGHT + 20, "middle", Integer.toString(round));
        }
        double level = HEIGHT - (Result.LEVEL - bottom) * perUnit;
        rule("level", level);
        label(WIDTH + 6, level + 4, "start", plain(Result.LEVEL));
        for (int i = series.size() - 1; i >= 0; i--) {
            page.append("<polyline class=\"s" + i + "\" points=\"");
            for (int round = 0; round < comparison.rounds(); round++) {
                double y = HEIGHT - (series.get(i).get(round) - bottom) * perUnit;
                page.append(pixels(round * perRound) + "," + pixels(y) + " ");
            }
            page.append("\"><title>" + escape(comparison.strategies().get(i).strategy()) + "</title></polyline>\n");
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

    /** 1, 2 or 5 times a power of ten, such that there are at most eight in the span. */
    private static double tick(double span) {
        double power = Math.pow(10, Math.floor(Math.log10(span / 8)));
        double multiple = span / 8 / power;
        return power * (multiple <= 1 ? 1 : multiple <= 2 ? 2 : multiple <= 5 ? 5 : 10);
    }

    private static String plain(double number) {
        return new BigDecimal(number, MathContext.DECIMAL32)
                .stripTrailingZeros()
                .toPlainString();
    }

    private static String pixels(double coordinate) {
        return String.format(Locale.ROOT, "%.1f", coordinate);
    }

    private static String escape(String text) {
        return HtmlEscapers.htmlEscaper().escape(text);
    }
}
