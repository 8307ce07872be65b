package io.evenkeel.api;

import java.time.Duration;

/**
 * What a service's fleet is to be sized for. It changes no weight.
 *
 * @param target the busiest endpoint's load at the peak
 * @param window how far back the peak goes
 */
public record CapacitySettings(double target, Survive survive, Duration window) {
    public static final CapacitySettings DEFAULTS = new CapacitySettings(0.7, Survive.ZONE, Duration.ofDays(7));

    /** What the fleet may lose at its peak, and still stay within the target. */
    public enum Survive {
        /** Its largest zone. In a fleet of fewer than two zones, an endpoint. */
        ZONE,
        ENDPOINT,
        NONE
    }
}
