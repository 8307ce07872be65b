package io.evenkeel.sources.scrape;

/**
 * Tells from one page after another whether they come from one process. Behind one port there may be several, each with counters
 * of its own, and a rate between two of those means nothing.
 */
final class ProcessTracker {
    /** A start time is worked out from the machine's boot time, which moves by a second as its clock is adjusted. */
    private static final double JITTER_SECONDS = 1.5;

    /** After a change, how many pages must agree before the process is taken to be alone. */
    static final int STEADY_PAGES = 12;

    enum Continuity {
        SAME,
        RESTARTED,
        /** Or one that keeps restarting. */
        SEVERAL
    }

    private double started = Double.NaN;
    private long firstSeen;
    private long lastSeen;
    private int steady = STEADY_PAGES;
    private boolean several;

    /** {@code start} is the page's start time in seconds, or NaN. {@code now} is in monotonic nanoseconds. */
    Continuity next(double start, boolean countersFell, long now) {
        double later = start - started;
        boolean changed = countersFell || Math.abs(later) > JITTER_SECONDS;
        // A successor cannot have started while the one before it was still answering.
        boolean overlapped = later < Math.max(JITTER_SECONDS, (lastSeen - firstSeen) / 1e9 - JITTER_SECONDS);
        firstSeen = changed || Double.isNaN(started) ? now : firstSeen;
        lastSeen = now;
        started = start;
        if (changed) {
            several = overlapped || several || (Double.isNaN(later) && steady < STEADY_PAGES);
            steady = 0;
        } else {
            steady = Math.min(steady + 1, STEADY_PAGES);
            several &= steady < STEADY_PAGES;
        }
        return several ? Continuity.SEVERAL : changed ? Continuity.RESTARTED : Continuity.SAME;
    }
}
