package io.evenkeel.app.cli;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Locale;
import java.util.stream.Collectors;

/** The API's figures as people read them. One that is missing is a dash. */
public final class Formats {
    public static final String NONE = "-";

    private Formats() {}

    public static String fixed(JsonNode number, int decimals) {
        if (!number.isNumber()) {
            return NONE;
        }
        // What rounds to zero has no sign.
        return String.format(Locale.ROOT, "%." + decimals + "f", number.asDouble())
                .replaceFirst("^-(?=[0.]+$)", "");
    }

    public static String percent(JsonNode fraction) {
        return fraction.isNumber() ? String.format(Locale.ROOT, "%.1f%%", 100 * fraction.asDouble()) : NONE;
    }

    /** The controller works in logarithms, and people think in percentages. */
    public static String change(JsonNode logarithm) {
        return String.format(Locale.ROOT, "%+.2f%%", 100 * Math.expm1(logarithm.asDouble()));
    }

    public static String load(String metric, JsonNode figure) {
        return switch (metric) {
            case "cpu", "gpu", "utilization" -> percent(figure);
            default -> fixed(figure, 1);
        };
    }

    public static String age(JsonNode seconds) {
        return seconds.isNumber() ? fixed(seconds, 0) + "s" : NONE;
    }

    public static String strategy(JsonNode blend) {
        return blend.propertyStream()
                .map(part -> part.getKey() + (blend.size() == 1 ? "" : ":" + fixed(part.getValue(), 0)))
                .collect(Collectors.joining(","));
    }

    public static String count(long count, String noun) {
        return count + " " + noun + (count == 1 ? "" : "s");
    }

    /** Also drops the marks that turn the direction of the rest of a line. */
    public static String oneLine(String text) {
        return text.replaceAll("[\\p{Cc}\\p{Cf}]", "?");
    }
}
