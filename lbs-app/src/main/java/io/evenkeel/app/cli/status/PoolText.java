package io.evenkeel.app.cli.status;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.DoubleNode;
import io.evenkeel.app.cli.Formats;
import io.evenkeel.app.cli.TextTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** A service's split and overflow, as {@code status} prints them. */
final class PoolText {
    private PoolText() {}

    static String split(JsonNode split) {
        TextTable table = new TextTable(
                "SIDE",
                "STATE",
                ">ENDPOINTS",
                ">WANTED",
                ">SHARE",
                ">LOAD",
                ">MAX/AVG",
                ">RPS",
                ">ERRORS",
                ">IN-FLIGHT");
        List<String> costs = new ArrayList<>();
        for (JsonNode side : split.path("sides")) {
            table.add(
                    name(split, side),
                    side.path("state").asText(),
                    side.path("endpoints").asText(),
                    Formats.percent(side.path("wanted_share")),
                    Formats.percent(side.path("share")),
                    Formats.percent(side.path("load")),
                    Formats.fixed(side.path("max_over_avg"), 2),
                    Formats.fixed(side.path("rps"), 1),
                    Formats.percent(side.path("error_rate")),
                    Formats.fixed(side.path("inflight"), 1));
            if (side.has("cpu_per_request")) {
                costs.add(cost(name(split, side), name(split, split.at("/sides/0")), side.path("cpu_per_request")));
            } else if (side.has("not_compared")) {
                costs.add("What " + name(split, side) + " costs is not known yet: "
                        + side.path("not_compared").asText() + ".");
            }
        }
        return table + costs.stream().map(line -> "\n" + Formats.oneLine(line)).collect(Collectors.joining());
    }

    static String overflow(JsonNode overflow) {
        TextTable table = new TextTable("OVERFLOW", ">SHARE", ">LOAD", ">MARK", "NOTE");
        table.add(
                "(here)",
                Formats.percent(DoubleNode.valueOf(1 - overflow.path("share").asDouble())),
                Formats.percent(overflow.path("load")),
                Formats.percent(overflow.path("above")),
                overflow.has("load") ? "" : "no CPU, GPU or utilization is measured, so the shares stand");
        for (JsonNode to : overflow.path("to")) {
            table.add(
                    to.path("datacenter").asText(),
                    Formats.percent(to.path("share")),
                    Formats.percent(to.path("load")),
                    Formats.percent(to.path("above")),
                    to.path("limit").asText());
        }
        return table.toString();
    }

    private static String name(JsonNode split, JsonNode side) {
        String value = side.path("value").asText();
        return value.isEmpty() ? "rest" : split.path("label").asText() + "=" + value;
    }

    private static String cost(String side, String baseline, JsonNode ratio) {
        double estimate = 100 * (ratio.path("ratio").asDouble() - 1);
        double low = 100 * (ratio.path("low").asDouble() - 1);
        double high = 100 * (ratio.path("high").asDouble() - 1);
        String verdict = low <= 0 && high >= 0
                ? "about as much CPU per request as"
                : String.format(
                        Locale.ROOT,
                        "%.0f%% %s CPU per request than",
                        Math.abs(estimate),
                        estimate > 0 ? "more" : "less");
        return String.format(
                Locale.ROOT,
                "%s costs %s %s (95%% interval: %+.0f%% to %+.0f%%).",
                side,
                verdict,
                baseline.equals("rest") ? "the rest" : baseline,
                low,
                high);
    }
}
