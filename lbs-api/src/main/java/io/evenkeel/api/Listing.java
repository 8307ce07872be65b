package io.evenkeel.api;

import java.util.Map;

/**
 * An endpoint as a service file lists it.
 *
 * @param address may be a host name, which stands for every address that it resolves to
 * @param weight read by the {@code static} strategy; only its ratio to the others matters
 */
public record Listing(HostPort address, String zone, double weight, Map<String, String> labels) {
    public Listing {
        labels = Map.copyOf(labels);
    }
}
