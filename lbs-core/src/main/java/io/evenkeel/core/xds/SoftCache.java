package io.evenkeel.core.xds;

import java.lang.ref.SoftReference;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * What has been built for the names that clients ask for. Clients choose those, so it may be many times the size of its table, and
 * the collector may take it. All of it can be built again. Safe for many threads.
 */
final class SoftCache<K, V> {
    /** Past this many, the rest are built for each request. */
    private static final int MAX_KEPT = 50_000;

    private volatile SoftReference<@Nullable Map<K, V>> kept = new SoftReference<>(null);

    /** {@code build} is given its {@code owner}, so that a push does not make a closure for each stream. */
    <O> V get(K key, O owner, BiFunction<O, K, V> build) {
        Map<K, V> all = kept.get();
        if (all == null) {
            all = new ConcurrentHashMap<>();
            kept = new SoftReference<>(all);
        }
        V value = all.get(key);
        if (value != null) {
            return value;
        }
        return all.size() < MAX_KEPT
                ? all.computeIfAbsent(key, same -> build.apply(owner, key))
                : build.apply(owner, key);
    }

    Optional<V> find(K key) {
        return Optional.ofNullable(kept.get()).map(all -> all.get(key));
    }
}
