package io.evenkeel.core.xds;

import com.google.common.collect.Iterators;
import java.util.AbstractMap;
import java.util.AbstractSet;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An immutable map whose edited copies share all the buckets that the edit left alone. Tables change at a rate that grows
 * with the number of services, so copying all of them for each change would be quadratic.
 */
final class BucketMap<V> extends AbstractMap<String, V> {
    private static final int BUCKETS = 256;

    private final List<Map<String, V>> buckets;

    BucketMap() {
        this(Collections.nCopies(BUCKETS, Map.of()));
    }

    private BucketMap(List<Map<String, V>> buckets) {
        this.buckets = buckets;
    }

    BucketMap<V> edit(Set<String> removed, Map<String, V> put) {
        Map<Integer, Map<String, V>> copies = new HashMap<>();
        removed.forEach(key -> copy(key, copies).remove(key));
        put.forEach((key, value) -> copy(key, copies).put(key, value));
        List<Map<String, V>> next = new ArrayList<>(buckets);
        copies.forEach(next::set);
        return new BucketMap<>(next);
    }

    @Override
    public @Nullable V get(Object key) {
        return buckets.get(bucketOf(key)).get(key);
    }

    @Override
    public boolean containsKey(Object key) {
        return get(key) != null;
    }

    @Override
    public Set<Entry<String, V>> entrySet() {
        return new AbstractSet<>() {
            @Override
            public Iterator<Entry<String, V>> iterator() {
                return Iterators.concat(Iterators.transform(
                        buckets.iterator(),
                        bucket -> Collections.unmodifiableMap(bucket).entrySet().iterator()));
            }

            @Override
            public int size() {
                return buckets.stream().mapToInt(Map::size).sum();
            }
        };
    }

    private Map<String, V> copy(String key, Map<Integer, Map<String, V>> copies) {
        return copies.computeIfAbsent(bucketOf(key), bucket -> new HashMap<>(buckets.get(bucket)));
    }

    /** By the high bits of a scrambled hash, since each bucket's own table goes by the low bits. */
    private static int bucketOf(Object key) {
        return (key.hashCode() * 0x9e3779b9) >>> Integer.numberOfLeadingZeros(BUCKETS - 1);
    }
}
