package io.evenkeel.client.pick;

import com.google.common.collect.Maps;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;

/**
 * Earliest deadline first. An item's turn comes once in its period, which is inversely proportional to its weight. At an
 * update each item keeps the fraction of its period that it has yet to wait, so shares hold however few picks fall
 * between updates. A new item starts at a random point, so that clients do not all turn to it together.
 *
 * <p>The queue is a tournament tree. A heap compares its way down a path that the processor cannot foresee; here the
 * path from a leaf is known beforehand and takes no branch. Safe for several threads.
 */
final class DeadlineSchedule<T> {
    /** A key is a deadline in its upper bits and the item's index in these. */
    private static final int INDEX_BITS = 22;

    private static final long INDEX_MASK = (1L << INDEX_BITS) - 1;

    /** Keys wrap around and are compared by their difference, so no two may be as far as 2^63 apart. */
    private static final double LONGEST_PERIOD = 0x1p40;

    private final RandomGenerator random;
    private List<T> items = new ArrayList<>();
    private long[] periods = {};
    /** Item i's key is at size + i. Each node below that holds the earlier of its two children, 2n and 2n + 1. */
    private long[] tree = {};
    /** The key of the last pick. */
    private long now;

    DeadlineSchedule(RandomGenerator random) {
        this.random = random;
    }

    /** There must have been an update. */
    synchronized T next() {
        long[] keys = tree;
        now = keys[1];
        int index = (int) (now & INDEX_MASK);
        long key = now + periods[index];
        for (int node = periods.length + index; node > 1; node >>= 1) {
            keys[node] = key;
            key = earlier(key, keys[node ^ 1]);
        }
        keys[1] = key;
        return items.get(index);
    }

    /** Takes at least one item, each once, and a positive weight for each. */
    synchronized void update(List<T> next, int[] weights) {
        Map<T, Double> waits = waits();
        int size = next.size();
        double scale = LONGEST_PERIOD * Arrays.stream(weights).min().orElseThrow();
        items = new ArrayList<>(next);
        periods = new long[size];
        tree = new long[2 * size];
        now = 0;
        for (int i = 0; i < size; i++) {
            long period = Math.round(scale / weights[i]);
            double wait = waits.computeIfAbsent(next.get(i), joined -> random.nextDouble());
            periods[i] = period << INDEX_BITS;
            tree[size + i] = (Math.round(wait * (double) period) << INDEX_BITS) | i;
        }
        for (int node = size - 1; node >= 1; node--) {
            tree[node] = earlier(tree[2 * node], tree[2 * node + 1]);
        }
    }

    private Map<T, Double> waits() {
        Map<T, Double> waits = Maps.newHashMapWithExpectedSize(periods.length);
        for (int i = 0; i < periods.length; i++) {
            long left = (tree[periods.length + i] & ~INDEX_MASK) - (now & ~INDEX_MASK);
            waits.put(items.get(i), (double) left / (double) periods[i]);
        }
        return waits;
    }

    private static long earlier(long a, long b) {
        long lead = a - b;
        return b + (lead & (lead >> 63));
    }
}
