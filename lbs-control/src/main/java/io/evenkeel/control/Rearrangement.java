package io.evenkeel.control;

import io.evenkeel.api.Endpoint;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Makes columns in which row i is what row {@code sources[i]} was. */
final class Rearrangement implements Columns {
    /** The source of a blank row. */
    static final int NEW = -1;

    private final int[] sources;
    private final long now;

    /** {@code now} is the blank of times. */
    Rearrangement(int[] sources, long now) {
        this.sources = sources;
        this.now = now;
    }

    static Rearrangement blank(int rows) {
        return new Rearrangement(IntStream.generate(() -> NEW).limit(rows).toArray(), 0);
    }

    @Override
    public double[] of(double[] column, int width, double blank) {
        double[] next = new double[sources.length * width];
        Arrays.fill(next, blank);
        return copy(column, next, width);
    }

    @Override
    public int[] of(int[] column, int width) {
        return copy(column, new int[sources.length * width], width);
    }

    @Override
    public long[] of(long[] column) {
        return copy(column, new long[sources.length], 1);
    }

    @Override
    public long[] ofTimes(long[] column) {
        long[] next = new long[sources.length];
        Arrays.fill(next, now);
        return copy(column, next, 1);
    }

    @Override
    public boolean[] of(boolean[] column) {
        return copy(column, new boolean[sources.length], 1);
    }

    @Override
    public @Nullable Endpoint[] of(@Nullable Endpoint[] column) {
        return copy(column, new Endpoint[sources.length], 1);
    }

    /** By runs, since all but a few rows follow the same neighbour as before. */
    private <A> A copy(A from, A to, int width) {
        for (int start = 0, end = 1; start < sources.length; start = end++) {
            if (sources[start] != NEW) {
                while (end < sources.length && sources[end] == sources[end - 1] + 1) {
                    end++;
                }
                System.arraycopy(from, sources[start] * width, to, start * width, (end - start) * width);
            }
        }
        return to;
    }
}
