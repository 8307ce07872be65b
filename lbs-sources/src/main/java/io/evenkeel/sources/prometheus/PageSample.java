package io.evenkeel.sources.prometheus;

import java.util.OptionalLong;
import java.util.SortedMap;

/**
 * One line of a Prometheus page.
 *
 * @param labels without the empty ones, which Prometheus takes for missing
 * @param stamp when it was measured, in milliseconds, if the page says
 */
public record PageSample(String metric, SortedMap<String, String> labels, double value, OptionalLong stamp) {
    public String label(String name) {
        return labels.getOrDefault(name, "");
    }
}
