package io.evenkeel.app.cli.squeeze;

import static io.evenkeel.app.cli.Formats.fixed;
import static io.evenkeel.app.cli.Formats.percent;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Lists;
import io.evenkeel.app.cli.Formats;
import io.evenkeel.app.cli.TextTable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/** A test's report in words and columns. */
final class SqueezeText {
    static final List<String> HEADINGS = List.of(
            ">WEIGHT", ">RPS", ">LOAD", ">LATENCY", ">ERRORS", ">OTHERS' RPS", ">LOAD", ">LATENCY", ">ERRORS", "HARM");

    private SqueezeText() {}

    static String table(JsonNode report) {
        TextTable table = new TextTable(2, HEADINGS);
        report.path("steps").forEach(step -> table.add(cells(step).toArray(String[]::new)));
        return (report.path("steps").isEmpty() ? "" : table + "\n\n") + String.join("\n", summary(report));
    }

    static String progress(JsonNode step) {
        JsonNode own = step.path("endpoint");
        return "weight " + weight(step) + ": " + fixed(own.path("rps"), 1) + " rps, load " + percent(own.path("load"))
                + ", latency " + latency(own) + " (others " + latency(step.path("others")) + "), errors " + errors(own)
                + (step.has("sign") ? "; harm (" + step.path("sign").asText() + "), so back to its usual weight" : "");
    }

    static List<String> cells(JsonNode step) {
        List<String> cells = new ArrayList<>(List.of(weight(step)));
        for (JsonNode figures : List.of(step.path("endpoint"), step.path("others"))) {
            cells.addAll(List.of(
                    fixed(figures.path("rps"), 1), percent(figures.path("load")), latency(figures), errors(figures)));
        }
        cells.add(step.path("sign").asText(Formats.NONE));
        return cells;
    }

    /** Whole sentences. */
    static List<String> summary(JsonNode report) {
        String address = report.path("address").asText();
        String outcome = report.path("outcome").asText();
        JsonNode limit = report.path("limit");
        List<String> lines = new ArrayList<>();
        if (limit.isObject()) {
            lines.add("The limit of " + address + " is " + fixed(limit.path("rps"), 1) + " requests a second"
                    + (limit.has("load") ? ", at a load of " + percent(limit.path("load")) : "") + ". Beyond it, "
                    + outcome + ".");
            lines.add((limit.path("confirmed").asBoolean()
                            ? "Two climbs agree."
                            : "No second climb confirmed it, so it may be too low.")
                    + " `evenkeel capacity " + report.path("service").asText() + "` now plans with it.");
        } else {
            lines.add("No limit was found for " + address + ": " + outcome + ".");
            report.path("steps")
                    .valueStream()
                    .filter(step -> !step.has("sign"))
                    .map(step -> step.at("/endpoint/rps"))
                    .max(Comparator.comparingDouble(JsonNode::asDouble))
                    .ifPresent(most -> lines.add("It served " + fixed(most, 1) + " requests a second without harm."));
        }
        if (report.path("requests_from").asText().equals("clients")) {
            lines.add("Requests are counted by clients. If some do not report, the rates are too low.");
        }
        if (report.path("failed_share").asDouble() > 0) {
            lines.add(String.format(
                    Locale.ROOT,
                    "The test failed %.3f%% of the requests of its pool.",
                    100 * report.path("failed_share").asDouble()));
        }
        return Lists.transform(lines, Formats::oneLine);
    }

    private static String weight(JsonNode step) {
        return fixed(step.path("factor"), 2) + "x";
    }

    private static String latency(JsonNode figures) {
        JsonNode seconds = figures.path("latency_seconds");
        return seconds.isNumber() ? String.format(Locale.ROOT, "%.1fms", 1000 * seconds.asDouble()) : Formats.NONE;
    }

    private static String errors(JsonNode figures) {
        return percent(figures.path("error_rate"));
    }
}
