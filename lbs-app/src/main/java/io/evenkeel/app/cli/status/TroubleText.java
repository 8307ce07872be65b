package io.evenkeel.app.cli.status;

import com.fasterxml.jackson.databind.JsonNode;
import io.evenkeel.api.trouble.TroubleKind;
import io.evenkeel.app.cli.Formats;
import io.evenkeel.transport.http.Json;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;

/** Troubles and events as the commands print them. The words are the server's, as on the dashboard. */
final class TroubleText {
    private static final int EVENTS_SHOWN = 10;
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss", Locale.ROOT).withZone(ZoneId.systemDefault());

    private TroubleText() {}

    /** Those of one part of an answer. A server of an earlier release gives only words. */
    static List<JsonNode> in(JsonNode answer, String prefix) {
        return answer.has(prefix + "trouble_details")
                ? answer.path(prefix + "trouble_details").valueStream().toList()
                : answer.path(prefix + "troubles")
                        .valueStream()
                        .<JsonNode>map(text -> Json.MAPPER
                                .createObjectNode()
                                .put("severity", "warning")
                                .put("cause", text.asText())
                                .put(
                                        "service",
                                        prefix.isEmpty()
                                                ? answer.path("service").asText()
                                                : ""))
                        .toList();
    }

    static boolean has(JsonNode answer, TroubleKind kind) {
        return in(answer, "").stream()
                .anyMatch(trouble -> trouble.path("kind").asText().equals(kind.word()));
    }

    /** The worst comes last, where a long answer cannot scroll it away. */
    static String troubles(List<JsonNode> all) {
        StringBuilder text = new StringBuilder(all.isEmpty() ? "\nNo trouble." : "");
        List<JsonNode> notices = withSeverity(all, "notice");
        List<JsonNode> troubles = new ArrayList<>(withSeverity(all, "warning"));
        troubles.addAll(withSeverity(all, "critical"));
        for (List<JsonNode> group : List.of(notices, troubles)) {
            if (!group.isEmpty()) {
                text.append(text.isEmpty() ? "" : "\n").append(group.equals(notices) ? "\nNotices:" : "\nTrouble:");
                group.forEach(
                        trouble -> text.append("\n  ").append(describe(trouble).replace("\n", "\n    ")));
            }
        }
        return text.toString();
    }

    static String describe(JsonNode trouble) {
        List<String> lines = new ArrayList<>();
        String service = trouble.path("service").asText();
        lines.add((service.isEmpty() ? "" : service + ": ")
                + trouble.path("cause").asText());
        for (JsonNode item : trouble.path("affected")) {
            String detail = item.path("detail").asText().replace("\n", "; ");
            lines.add("- " + Formats.oneLine(item.path("name").asText() + (detail.isEmpty() ? "" : ": " + detail)));
        }
        int unnamed = trouble.path("total_affected").asInt()
                - trouble.path("affected").size();
        if (unnamed > 0) {
            lines.add("- and " + unnamed + " more");
        }
        if (trouble.has("since")) {
            lines.add("Since: " + moment(trouble.path("since")));
        }
        if (!trouble.path("meanwhile").asText().isEmpty()) {
            lines.add("Meanwhile: " + trouble.path("meanwhile").asText());
        }
        if (!trouble.path("next_step").asText().isEmpty()) {
            lines.add("Next step: " + trouble.path("next_step").asText());
        }
        return String.join("\n", lines);
    }

    /** The latest few; nothing if there are none. {@code named} says whose each is. */
    static Optional<String> events(JsonNode events, boolean named) {
        return Optional.of(events.valueStream()
                        .skip(Math.max(0, events.size() - EVENTS_SHOWN))
                        .map(event -> "\n  "
                                + TIME.format(
                                        Instant.ofEpochMilli(event.path("time").asLong())) + "  "
                                + (named && event.has("service")
                                        ? event.path("service").asText() + ": "
                                        : "")
                                + Formats.oneLine(event.path("text").asText().replace('\n', ' ')))
                        .collect(Collectors.joining()))
                .filter(lines -> !lines.isEmpty())
                .map(lines -> "\nEvents:" + lines);
    }

    /** In this machine's time zone, and how long ago. */
    static String moment(JsonNode millis) {
        Instant then = Instant.ofEpochMilli(millis.asLong());
        long seconds = Math.max(0, Duration.between(then, Instant.now()).toSeconds());
        String ago = seconds < 120 ? seconds + "s" : seconds < 7200 ? seconds / 60 + "m" : seconds / 3600 + "h";
        return TIME.format(then) + " (" + ago + " ago)";
    }

    private static List<JsonNode> withSeverity(List<JsonNode> all, String severity) {
        return all.stream()
                .filter(trouble -> trouble.path("severity").asText().equals(severity))
                .toList();
    }
}
