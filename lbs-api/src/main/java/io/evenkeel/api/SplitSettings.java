package io.evenkeel.api;

import java.util.Map;

/**
 * Fixed shares of a service's traffic, by the value of one label. Each value that is named is a <em>side</em>, and so are all
 * other endpoints together.
 *
 * @param percent by value. They add up to at most 100, and the rest has what is left.
 */
public record SplitSettings(String label, Map<String, Double> percent) {
    /** The side of the endpoints whose value is not named, and of all endpoints where there is no split. */
    public static final String REST = "";

    public SplitSettings {
        percent = Map.copyOf(percent);
    }

    public String sideOf(Map<String, String> labels) {
        String value = labels.getOrDefault(label, REST);
        return percent.containsKey(value) ? value : REST;
    }

    /** The fraction of the traffic that a side is meant to have. */
    public double share(String side) {
        double left = 100 - percent.values().stream().mapToDouble(part -> part).sum();
        return percent.getOrDefault(side, left < 1e-9 ? 0 : left) / 100;
    }
}
