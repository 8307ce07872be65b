package io.evenkeel.control;

import io.evenkeel.api.Endpoint;
import org.jspecify.annotations.Nullable;

/**
 * Something that is done to every column of a {@link Ledger}: moving its rows, or carrying it in a {@link Checkpoint}.
 * Each class lists its columns once, as {@code level = columns.of(level, NaN)}, so that none is left out of either.
 *
 * <p>A new row holds {@code blank} or, where there is none, zero.
 */
interface Columns {
    /** Of a column with {@code width} cells in each row. */
    double[] of(double[] column, int width, double blank);

    default double[] of(double[] column, double blank) {
        return of(column, 1, blank);
    }

    int[] of(int[] column, int width);

    default int[] of(int[] column) {
        return of(column, 1);
    }

    long[] of(long[] column);

    /** Of readings of the monotonic clock. */
    long[] ofTimes(long[] column);

    boolean[] of(boolean[] column);

    @Nullable
    Endpoint[] of(@Nullable Endpoint[] column);
}
