package io.evenkeel.core.control;

import io.evenkeel.api.Address;
import java.util.Map;

/**
 * An endpoint that discovery has found.
 *
 * @param hostname empty to take it from the endpoint's reports; so is {@code zone}
 * @param weight read by the {@code static} strategy
 */
public record Listed(Address address, String hostname, String zone, Map<String, String> labels, double weight) {
    public Listed {
        labels = Map.copyOf(labels);
    }
}
