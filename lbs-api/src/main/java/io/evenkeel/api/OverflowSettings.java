package io.evenkeel.api;

import java.util.List;

/**
 * Where a datacenter sends the traffic that it has no room for.
 *
 * @param to in order of preference. Each datacenter passes over its own name, so that one file suits all.
 * @param above the <em>mark</em>: the load beyond which traffic leaves, and up to which it takes that of others
 */
public record OverflowSettings(List<String> to, double above) {
    public static final double DEFAULT_ABOVE = 0.8;
    public static final double LEAST_ABOVE = 0.05;

    /** Above this, a saturated datacenter could not be told from one at its mark. */
    public static final double MOST_ABOVE = 0.95;

    public OverflowSettings {
        to = List.copyOf(to);
    }

    public List<String> from(String datacenter) {
        return to.stream().filter(other -> !other.equals(datacenter)).toList();
    }
}
