package io.evenkeel.api;

import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.Collectors;

/**
 * The part of a service's settings that shapes what clients are sent. It travels in the routing table, so that the read
 * side follows one source with one version.
 *
 * @param subset how many endpoints each client is given; empty for all
 * @param datacenters from each datacenter, the percentage sent to each; every row adds up to 100
 * @param level whether the strategy is {@code round_robin} alone; {@link ServiceConfig} derives it
 */
public record ClientSettings(
        Picker picker,
        OptionalInt subset,
        boolean zoneAffinity,
        Map<String, Map<String, Double>> datacenters,
        boolean level,
        ClusterSettings cluster) {

    public static final ClientSettings DEFAULTS =
            new ClientSettings(Picker.WEIGHTED, OptionalInt.empty(), false, Map.of(), false, ClusterSettings.DEFAULTS);

    public ClientSettings {
        datacenters = datacenters.entrySet().stream()
                .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, row -> Map.copyOf(row.getValue())));
    }

    /** Where the clients of a datacenter send their traffic. Without a row of its own, it keeps all of it. */
    public Map<String, Double> splitFrom(String datacenter) {
        return datacenters.getOrDefault(datacenter, Map.of(datacenter, 100.0));
    }

    public ClientSettings withLevel(boolean changed) {
        return new ClientSettings(picker, subset, zoneAffinity, datacenters, changed, cluster);
    }

    /** How a client chooses an endpoint for a request. */
    public enum Picker {
        /** In proportion to the weights. */
        WEIGHTED,
        /** By weight and by the client's own requests in flight. */
        P2C
    }
}
