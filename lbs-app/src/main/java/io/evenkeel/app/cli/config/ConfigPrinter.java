package io.evenkeel.app.cli.config;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.app.cli.Printer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Prints what the config commands have in common. */
final class ConfigPrinter extends Printer {
    void diff(JsonNode lines) {
        lines.forEach(change -> line("    " + change.asText()));
    }

    /** Lists what happened to each service, and sums it up. */
    void outcomes(JsonNode answer) {
        Map<String, Integer> counts = new TreeMap<>();
        for (JsonNode outcome : answer.path("services")) {
            String effect = outcome.path("effect").asText();
            if (!effect.equals("unchanged") && !(effect.equals("held") && outcome.hasNonNull("error"))) {
                line(outcome.path("service").asText() + ": " + describe(effect, outcome));
                diff(outcome.path("diff"));
            }
            if (outcome.hasNonNull("error")) {
                error(outcome.path("error").asText());
            }
            counts.merge(outcome.hasNonNull("error") ? "refused" : effect, 1, Integer::sum);
        }
        answer.path("errors").forEach(stray -> error(stray.asText()));
        List<String> parts = new ArrayList<>();
        counts.forEach((effect, count) -> parts.add(count + " " + effect));
        line((answer.path("dry_run").asBoolean() ? "Would be: " : "Services: ")
                + (parts.isEmpty() ? "none" : String.join(", ", parts)));
    }

    static boolean hasErrors(JsonNode answer) {
        return !answer.path("errors").isEmpty()
                || answer.path("services").valueStream().anyMatch(outcome -> outcome.hasNonNull("error"));
    }

    private static String describe(String effect, JsonNode outcome) {
        return switch (effect) {
            case "tombstoned" ->
                "tombstoned until " + outcome.path("tombstoned_until").asText();
            case "held" -> "held at revision " + outcome.path("revision") + " until its file changes";
            case "removed" -> "removed";
            default -> effect + ", revision " + outcome.path("revision");
        };
    }
}
