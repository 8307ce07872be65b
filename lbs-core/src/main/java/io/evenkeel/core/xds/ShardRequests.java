package io.evenkeel.core.xds;

import io.evenkeel.control.routing.Selector;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The names with labels whose assignments streams ask for. Safe for many threads. */
final class ShardRequests {
    /** How many streams have each. A count of 0 stays until the next {@link #take}, so a brief request is not missed. */
    private final Map<String, Integer> streams = new ConcurrentHashMap<>();

    void add(String name) {
        count(name, 1);
    }

    void remove(String name) {
        count(name, -1);
    }

    /** The shards that were asked for since the last call, and that have an endpoint in this datacenter. */
    Set<Selector> take(@Nullable Catalog catalog) {
        Set<Selector> shards = new HashSet<>();
        for (String name : List.copyOf(streams.keySet())) {
            streams.remove(name, 0);
            ServiceResources service =
                    catalog == null ? null : catalog.services().get(Selector.serviceOf(name));
            if (service != null) {
                service.shard(name).ifPresent(shards::add);
            }
        }
        return shards;
    }

    private void count(String name, int change) {
        if (!Selector.serviceOf(name).equals(name)) {
            streams.merge(name, change, Integer::sum);
        }
    }
}
