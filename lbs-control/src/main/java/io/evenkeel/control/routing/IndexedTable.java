package io.evenkeel.control.routing;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A routing table in which a shard costs as much as it has endpoints, however large its service. Safe for many threads. */
public final class IndexedTable {
    private final RoutingTable table;
    private final LabelIndex local;
    private final Map<String, LabelIndex> remote;
    private final Map<String, Map<String, Double>> remoteSides;

    public IndexedTable(RoutingTable table) {
        this.table = table;
        local = new LabelIndex(table.endpoints());
        remote = Map.copyOf(Maps.transformValues(table.remote(), LabelIndex::new));
        remoteSides = Map.copyOf(Maps.transformValues(table.remote(), this::weighSides));
    }

    /** Whether it matches an endpoint of this datacenter, in rotation or not. */
    public boolean hasAny(Selector selector) {
        return local.hasAny(selector);
    }

    RoutingTable table() {
        return table;
    }

    Stream<Endpoint> local(Selector selector) {
        return local.matching(selector);
    }

    Stream<Endpoint> remote(String datacenter, Selector selector) {
        return requireNonNull(remote.get(datacenter)).matching(selector);
    }

    /** The weight of a whole side there. That datacenter's owner has put its shares into its weights. */
    double remoteWeight(String datacenter, String side) {
        return requireNonNull(remoteSides.get(datacenter)).getOrDefault(side, 0.0);
    }

    private Map<String, Double> weighSides(List<Endpoint> endpoints) {
        return endpoints.stream()
                .collect(Collectors.groupingBy(
                        endpoint -> table.clients().sideOf(endpoint.labels()),
                        Collectors.summingDouble(Endpoint::weight)));
    }
}
