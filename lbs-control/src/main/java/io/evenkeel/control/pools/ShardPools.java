package io.evenkeel.control.pools;

import com.google.common.collect.Maps;
import com.google.common.graph.GraphBuilder;
import com.google.common.graph.Graphs;
import com.google.common.graph.MutableGraph;
import io.evenkeel.api.SplitSettings;
import io.evenkeel.control.membership.Member;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
        Set<Set<String>> keySets = selectors.stream()
                .map(Map::keySet)
                .filter(keys -> !keys.isEmpty())
                .collect(Collectors.toSet());
        MutableGraph<String> overlaps =
                GraphBuilder.undirected().allowsSelfLoops(true).build();
        List<String> firstShards = new ArrayList<>();
        for (Member member : rotation) {
            List<String> shards = keySets.stream()
                    .map(keys -> Maps.filterKeys(member.labels(), keys::contains))
                    .filter(labels -> !labels.isEmpty() && selectors.contains(labels))
                    .map(ShardPools::name)
                    .toList();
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

    private static String name(Map<String, String> labels) {
        return new TreeMap<>(labels)
                .entrySet().stream()
                        .map(label -> label.getKey() + "=" + label.getValue())
                        .collect(Collectors.joining("~"));
    }
}
