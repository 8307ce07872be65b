package io.evenkeel.control;

import static io.evenkeel.control.Numbers.clamp;

/**
 * Learns how noisy each row's errors are, and holds back those that stand far out until a second confirms them. A
 * pause for garbage collection, or one bad sample, thus moves next to nothing.
 */
final class ErrorFilters {
    private static final double OUTLIER = 3;
    private static final double SMOOTHING = 0.1;

    /** The mean distance between two draws of a normal distribution, in standard deviations. */
    private static final double MEAN_DISTANCE = 1.13;

    /** One endpoint gives a rough estimate, so it overrules the fleet's only when it is well above. */
    private static final double TRUST = 0.7;

    private double[] previous = {};
    private double[] noise = {};
    /** The endpoint's own noise, as it would be at the mean weight. Fewer requests make a noisier sample. */
    private double[] jitter = {};

    /** A weight that was inherited is presumed right; of a new one, nothing is presumed. */
    void inherit(int row) {
        previous[row] = 0;
    }

    double pass(int row, double error, double logWeight, double fleetNoise) {
        double scarcity = logWeight < 0 ? Numbers.exp(-logWeight / 2) : 1;
        double before = Double.isNaN(previous[row]) ? error : previous[row];
        previous[row] = error;
        double own = TRUST * jitter[row] * scarcity;
        noise[row] = own > fleetNoise ? own : fleetNoise;
        double reach = OUTLIER * noise[row];
        jitter[row] += SMOOTHING * (clamp(Math.abs(error - before) / MEAN_DISTANCE, 0, reach) / scarcity - jitter[row]);
        return Math.abs(error) <= reach
                ? error
                : clamp(error, Math.min(0, before) - reach, Math.max(0, before) + reach);
    }

    double noise(int row) {
        return noise[row];
    }

    void apply(Columns columns) {
        previous = columns.of(previous, Double.NaN);
        noise = columns.of(noise, 0);
        jitter = columns.of(jitter, 0);
    }
}
