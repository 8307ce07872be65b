package io.evenkeel.api;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What an operator would want to know of a fleet after a round. The control law uses none of it. Times are monotonic
 * nanoseconds.
 *
 * @param idle whether there is too little traffic for the spread of load to mean anything
 * @param measured whether any endpoint in rotation has had a figure
 * @param rps summed over the endpoints that give it; null if none does. So is {@code eps}.
 * @param roundRobin the max/avg that equal weights would give; null if that cannot be estimated
 * @param busiestSince since when it has been hot, or if it is not, the busiest
 * @param hot since when each endpoint has been well above the mean load
 * @param stalling the endpoints at which clients' calls wait and do not fail, each with the fraction of its weight that it is left
 * @param heldByConnections the hot endpoints that only the end of old connections can relieve
 */
public record FleetReview(
        boolean idle,
        boolean measured,
        @Nullable Double rps,
        @Nullable Double eps,
        @Nullable Double roundRobin,
        @Nullable Address busiest,
        long busiestSince,
        Map<Address, Long> hot,
        Failures failures,
        Map<Address, Double> stalling,
        Map<Address, Connections> heldByConnections) {
    public static final FleetReview NONE =
            new FleetReview(false, false, null, null, null, null, 0, Map.of(), Failures.NONE, Map.of(), Map.of());

    /** Keeps the start of what was hot already, for a review that was made with no knowledge of the one before. */
    public FleetReview following(FleetReview earlier) {
        Map<Address, Long> starts = new HashMap<>(hot);
        starts.replaceAll(earlier.hot::getOrDefault);
        long since = busiest == null ? busiestSince : starts.getOrDefault(busiest, busiestSince);
        return new FleetReview(
                idle, measured, rps, eps, roundRobin, busiest, since, starts, failures, stalling, heldByConnections);
    }

    public FleetReview with(Map<Address, Connections> held) {
        return new FleetReview(
                idle, measured, rps, eps, roundRobin, busiest, busiestSince, hot, failures, stalling, held);
    }

    /** An endpoint's connections from TCP proxies, and how many its weight would bring. */
    public record Connections(double open, double due) {}

    /**
     * Which requests fail.
     *
     * @param rate the fraction of the service's requests that fail
     * @param endpoints the same for each endpoint that fails more than the others do, or in an outage fails most
     */
    public record Failures(Extent extent, double rate, Map<Address, Double> endpoints) {
        public static final Failures NONE = new Failures(Extent.FEW, 0, Map.of());
    }

    /** How many requests fail even at the service's better endpoints. */
    public enum Extent {
        FEW,
        MANY,
        NEARLY_ALL
    }
}
