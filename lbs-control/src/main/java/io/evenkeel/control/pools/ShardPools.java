package io.evenkeel.control.pools;

import com.google.common.collect.Streams;
import com.google.common.graph.GraphBuilder;
import com.google.common.graph.Graphs;
import com.google.common.graph.MutableGraph;
import io.evenkeel.api.SplitSettings;
import io.evenkeel.control.membership.Member;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Divides a rotation into pools by the shards that clients ask for. Shards that share an endpoint form one pool. */
public final class ShardPools {
    private ShardPools() {}

    /** Every member is in exactly one of the pools, and none is empty. */
    public static List<Pool> partition(List<Member> rotation, Set<Map<String, String>> selectors) {
        // By the keys that they name, so that a member costs a lookup for each set of keys, and not one for each shard.
        Map<List<String>, Set<List<String>>> valuesByKeys = new HashMap<>();
        for (Map<String, String> selector : selectors) {
            SortedMap<String, String> labels = new TreeMap<>(selector);
            valuesByKeys
                    .computeIfAbsent(List.copyOf(labels.keySet()), first -> new HashSet<>())
                    .add(List.copyOf(labels.values()));
        }
        valuesByKeys.remove(List.of());
        MutableGraph<String> overlaps =
                GraphBuilder.undirected().allowsSelfLoops(true).build();
        List<String> firstShards = new ArrayList<>();
        for (Member member : rotation) {
            List<String> shards = new ArrayList<>();
            valuesByKeys.forEach((keys, wanted) -> {
                List<String> values = keys.stream()
                        .map(member.labels()::get)
                        .filter(Objects::nonNull)
                        .toList();
                if (wanted.contains(values)) {
                    shards.add(name(keys, values));
                }
            });
            shards.forEach(shard -> overlaps.putEdge(shards.get(0), shard));
            firstShards.add(shards.isEmpty() ? "" : shards.get(0));
        }
        Map<String, String> poolOfShard = new HashMap<>();
        for (String shard : new TreeSet<>(overlaps.nodes())) {
            if (!poolOfShard.containsKey(shard)) {
                Graphs.reachableNodes(overlaps, shard).forEach(joined -> poolOfShard.put(joined, shard));
            }
        }
        Map<String, List<Integer>> rows = IntStream.range(0, rotation.size())
                .boxed()
                .collect(Collectors.groupingBy(
                        row -> poolOfShard.getOrDefault(firstShards.get(row), ""), TreeMap::new, Collectors.toList()));
        return rows.entrySet().stream()
                .map(pool -> new Pool(
                        pool.getKey(),
                        SplitSettings.REST,
                        pool.getValue().stream().map(rotation::get).toList(),
                        pool.getValue().stream().mapToInt(row -> row).toArray()))
                .toList();
    }

    private static String name(List<String> keys, List<String> values) {
        return Streams.zip(keys.stream(), values.stream(), (key, value) -> key + "=" + value)
                .collect(Collectors.joining("~"));
    }
}
