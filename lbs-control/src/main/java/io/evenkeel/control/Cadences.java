package io.evenkeel.control;

import java.time.Duration;

/** For each row, when something was last heard, and how often it is heard. Times are monotonic nanoseconds. */
final class Cadences {
    private int[] beats = {};
    private long[] last = {};
    private long[] period = {};

    void beat(int row, long now, long interval) {
        long gap = now - last[row];
        if (beats[row] == 1) {
            period[row] = gap;
        } else if (beats[row] > 1) {
            // An outage says little about the period, so one gap can only stretch it so far.
            period[row] += (Math.min(gap, 3 * Math.max(period[row], interval)) - period[row]) / 3;
        }
        beats[row] = Math.min(beats[row] + 1, 2);
        last[row] = now;
    }

    boolean hasBegun(int row) {
        return beats[row] > 0;
    }

    boolean hasPeriod(int row) {
        return beats[row] > 1;
    }

    /** 0 until it has one. */
    long period(int row) {
        return period[row];
    }

    /** The caller may have read its clock just before the last beat. */
    Duration age(int row, long now) {
        return Duration.ofNanos(Math.max(0, since(row, now)));
    }

    long since(int row, long now) {
        return now - last[row];
    }

    void apply(Columns columns) {
        beats = columns.of(beats);
        last = columns.ofTimes(last);
        period = columns.of(period);
    }
}
