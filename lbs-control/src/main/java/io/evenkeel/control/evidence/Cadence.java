package io.evenkeel.control.evidence;

import io.evenkeel.control.checkpoint.CadenceState;

/** When something was last heard, and how often it is heard. Times are monotonic nanoseconds. */
public final class Cadence {
    /** What has missed this many of its own periods is silent. */
    public static final int MISSED_PERIODS = 3;

    private int beats;
    private long last;
    private long period;

    public Cadence() {}

    public Cadence(CadenceState state, long now) {
        beats = state.getBeats();
        last = now - state.getAge();
        period = state.getPeriod();
    }

    public void beat(long now, long interval) {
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

    public boolean hasBegun() {
        return beats > 0;
    }

    public boolean hasPeriod() {
        return beats > 1;
    }

    public long periodOr(long assumed) {
        return hasPeriod() ? period : assumed;
    }

    /** Negative if the caller read its clock just before the last beat. */
    public long since(long now) {
        return now - last;
    }

    public CadenceState snapshot(long now) {
        return CadenceState.newBuilder()
                .setBeats(beats)
                .setAge(since(now))
                .setPeriod(period)
                .build();
    }
}
