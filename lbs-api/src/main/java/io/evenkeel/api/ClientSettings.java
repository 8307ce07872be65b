package io.evenkeel.api;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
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
        ClusterSettings cluster,
        Optional<SplitSettings> split,
        Optional<OverflowSettings> overflow,
        Optional<AffinitySettings> affinity) {

    public static final ClientSettings DEFAULTS =
            new ClientSettings(Picker.WEIGHTED, OptionalInt.empty(), false, Map.of(), false, ClusterSettings.DEFAULTS);

    public ClientSettings {
        datacenters = datacenters.entrySet().stream()
                .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, row -> Map.copyOf(row.getValue())));
    }

    /** With no split, overflow or affinity. */
    public ClientSettings(
            Picker picker,
            OptionalInt subset,
            boolean zoneAffinity,
            Map<String, Map<String, Double>> datacenters,
            boolean level,
            ClusterSettings cluster) {
        this(
                picker,
                subset,
                zoneAffinity,
                datacenters,
                level,
                cluster,
                Optional.empty(),
                Optional.empty(),
                Optional.empty());
    }

    /**
     * Where the clients of a datacenter send their traffic, in percent. Without a row of its own, it keeps all of it. Those that it
     * may overflow to stand by, at 0.
     */
    public Map<String, Double> percentFrom(String datacenter) {
        Map<String, Double> row = new HashMap<>(datacenters.getOrDefault(datacenter, Map.of(datacenter, 100.0)));
        overflow.ifPresent(settings -> settings.from(datacenter).forEach(other -> row.putIfAbsent(other, 0.0)));
        return row;
    }

    public String sideOf(Map<String, String> labels) {
        return split.isPresent() ? split.get().sideOf(labels) : SplitSettings.REST;
    }

    /** Whether a client that prefers idle endpoints could upset shares that must hold. */
    public boolean hasPools() {
        return split.isPresent() || overflow.isPresent();
    }

    public ClientSettings withLevel(boolean changed) {
        return new ClientSettings(
                picker, subset, zoneAffinity, datacenters, changed, cluster, split, overflow, affinity);
    }

    public ClientSettings withSplit(Optional<SplitSettings> changed) {
        return new ClientSettings(
                picker, subset, zoneAffinity, datacenters, level, cluster, changed, overflow, affinity);
    }

    public ClientSettings withOverflow(Optional<OverflowSettings> changed) {
        return new ClientSettings(picker, subset, zoneAffinity, datacenters, level, cluster, split, changed, affinity);
    }

    public ClientSettings withAffinity(Optional<AffinitySettings> changed) {
        return new ClientSettings(picker, subset, zoneAffinity, datacenters, level, cluster, split, overflow, changed);
    }

    /** How a client chooses an endpoint for a request. */
    public enum Picker {
        /** In proportion to the weights. */
        WEIGHTED,
        /** By weight and by the client's own requests in flight. */
        P2C
    }
}
