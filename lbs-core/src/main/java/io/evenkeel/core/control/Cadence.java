package io.evenkeel.core.control;

import java.time.Duration;

/** When something was last heard, and how often it is heard. Times are monotonic nanoseconds. */
final class Cadence {
    private int beats;
    private long last;
    private long period;

    Cadence(long now) {
        last = now;
    }

    void beat(long now, long interval) {
        long gap = now - last;
        if (beats == 1) {
            period = gap;
        } else if (beats > 1) {
            // An outage says little about the period, so one gap can only stretch it so far.
            period += (Math.min(gap, 3 * Math.max(period, interval)) - period) / 3;
        }
        beats = Math.min(beats + 1, 2);
        last = now;
    }

    boolean hasBegun() {
        return beats > 0;
    }

    boolean hasPeriod() {
        return beats > 1;
    }

    long periodOr(long assumed) {
        return hasPeriod() ? period : assumed;
    }

    /** The caller may have read its clock just before the last beat. */
    Duration age(long now) {
        return Duration.ofNanos(Math.max(0, since(now)));
    }

    long since(long now) {
        return now - last;
    }

    void carry(Checkpoint checkpoint) {
        beats = checkpoint.number(beats);
        last = checkpoint.time(last);
        period = checkpoint.number(period);
    }
}
