package io.evenkeel.client.pick;

import java.util.Arrays;

/**
 * Draws an index in proportion to its weight, in constant time, by the alias method: equal columns, each shared between
 * its own index and at most one other. Immutable.
 */
final class WeightedDraw {
    private static final long LOW_HALF = 0xffff_ffffL;

    /** The upper half is the other index. The lower half is the part of 2^32 that the column keeps for its own. */
    private final long[] columns;

    WeightedDraw(int[] weights) {
        int size = weights.length;
        double mean = Arrays.stream(weights).average().orElseThrow();
        double[] left =
                Arrays.stream(weights).mapToDouble(weight -> weight / mean).toArray();
        columns = new long[size];
        // Two stacks that grow towards each other: indexes with less than a column left, and those with more.
        int[] stacks = new int[size];
        int light = 0;
        int heavy = size;
        for (int i = 0; i < size; i++) {
            columns[i] = (long) i << 32;
            stacks[left[i] < 1 ? light++ : --heavy] = i;
        }
        while (light > 0 && heavy < size) {
            int own = stacks[--light];
            int other = stacks[heavy++];
            columns[own] = ((long) other << 32) | (long) (left[own] * 0x1p32);
            left[other] -= 1 - left[own];
            stacks[left[other] < 1 ? light++ : --heavy] = other;
        }
    }

    /** Uses all 64 random bits. */
    int index(long random) {
        int own = (int) (((random >>> 32) * columns.length) >>> 32);
        long column = columns[own];
        // All ones if the column's own part was hit. A branch on it would be mispredicted half of the time.
        int hit = (int) (((random & LOW_HALF) - (column & LOW_HALF)) >> 63);
        return (own & hit) | ((int) (column >>> 32) & ~hit);
    }
}
