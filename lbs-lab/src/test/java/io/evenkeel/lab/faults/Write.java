package io.evenkeel.lab.faults;

import java.util.Map;

/**
 * A routing table, as it was found in the store.
 *
 * @param registration what the write was fenced by, as {@code NAME~ID}; empty if nothing
 * @param weights by address
 */
record Write(String service, long revision, String registration, Map<String, Integer> weights) {
    static String workerOf(String registration) {
        return registration.replaceFirst("~.*", "");
    }

    String worker() {
        return workerOf(registration);
    }

    /** The largest relative change of any weight. */
    double distanceFrom(Write earlier) {
        return weights.entrySet().stream()
                .mapToDouble(
                        row -> Math.abs((double) row.getValue() / earlier.weights.getOrDefault(row.getKey(), 0) - 1))
                .max()
                .orElseThrow();
    }
}
