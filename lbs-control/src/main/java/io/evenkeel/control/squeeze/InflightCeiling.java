package io.evenkeel.control.squeeze;

/**
 * Notices when an endpoint's requests in flight stop at a ceiling, as those of a full pool of threads do if it does not count
 * its queue. They then cease to vary, which shows long before a {@link Plateau} stands out from the noise.
 *
 * <p>A small count of one instant often repeats by chance. So a run of equal figures is judged by how often this endpoint's
 * have repeated before.
 */
final class InflightCeiling {
    /** Figures that differ by less than this fraction are equal. */
    private static final double EQUAL = 0.005;

    private static final double CHANCE = 0.001;

    private double last = Double.NaN;
    private double highest;
    /** How many times the last figure has repeated. */
    private int run;

    // Of the figures before that run.
    private int repeats;
    private int changes;

    void measured(double inflight) {
        if (Math.abs(inflight - last) < EQUAL * last) {
            run++;
        } else {
            repeats += run;
            changes++;
            run = 0;
            last = inflight;
        }
        highest = inflight > highest ? inflight : highest;
    }

    boolean isReached() {
        double repeating = (repeats + 2.0) / (repeats + changes + 2);
        return last > (1 - EQUAL) * highest && Math.pow(repeating, run) < CHANCE;
    }
}
