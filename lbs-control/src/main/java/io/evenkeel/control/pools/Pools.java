package io.evenkeel.control.pools;

import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.SplitSettings;
import io.evenkeel.control.membership.Member;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A rotation, divided in three ways. In each, every member is in exactly one pool, and no pool is empty.
 *
 * @param shards the parts that cannot take over one another's traffic
 * @param sides one for each side of a split; without one, a single pool
 * @param levelled each side of each shard, within which the law moves load
 */
public record Pools(List<Pool> shards, List<Pool> sides, List<Pool> levelled) {
    public static Pools of(List<Member> rotation, Set<Map<String, String>> selectors, ClientSettings settings) {
        List<Pool> shards = ShardPools.partition(rotation, selectors);
        Pool all = new Pool(
                "",
                SplitSettings.REST,
                rotation,
                IntStream.range(0, rotation.size()).toArray());
        return new Pools(
                shards, bySide(rotation.isEmpty() ? List.of() : List.of(all), settings), bySide(shards, settings));
    }

    private static List<Pool> bySide(List<Pool> pools, ClientSettings settings) {
        if (settings.split().isEmpty()) {
            return pools;
        }
        List<Pool> parts = new ArrayList<>();
        for (Pool pool : pools) {
            IntStream.range(0, pool.size())
                    .boxed()
                    .collect(Collectors.groupingBy(
                            i -> settings.sideOf(pool.members().get(i).labels()), TreeMap::new, Collectors.toList()))
                    .forEach((side, places) -> parts.add(new Pool(
                            pool.shard(),
                            side,
                            places.stream().map(pool.members()::get).toList(),
                            places.stream().mapToInt(i -> pool.rows()[i]).toArray())));
        }
        return parts;
    }
}
