package io.evenkeel.control.law;

import static com.google.common.primitives.Doubles.constrainToRange;

import io.evenkeel.control.checkpoint.OutlierFilterState;

/**
 * Learns how noisy a controller's errors are, and holds back one that stands far out until a second confirms it. A pause
 * for garbage collection, or one bad sample, thus moves next to nothing.
 */
public final class OutlierFilter {
    private static final double OUTLIER = 3;
    private static final double SMOOTHING = 0.1;

    /** The mean distance between two draws of a normal distribution, in standard deviations. */
    private static final double MEAN_DISTANCE = 1.13;

    /** One endpoint gives a rough estimate, so it overrules the fleet's only when it is well above. */
    private static final double TRUST = 0.7;

    private double previous = Double.NaN;
    private double noise;

    /** The endpoint's own noise, as it would be at an equal share. Fewer requests make a noisier sample. */
    private double jitter;

    public OutlierFilter() {}

    OutlierFilter(OutlierFilterState state) {
        previous = state.getPrevious();
        noise = state.getNoise();
        jitter = state.getJitter();
    }

    public double pass(double error, double logWeight, double fleetNoise) {
        double scarcity = logWeight < 0 ? Math.exp(-logWeight / 2) : 1;
        double before = Double.isNaN(previous) ? error : previous;
        previous = error;
        noise = Math.max(fleetNoise, TRUST * jitter * scarcity);
        double reach = OUTLIER * noise;
        jitter += SMOOTHING * (Math.min(Math.abs(error - before) / MEAN_DISTANCE, reach) / scarcity - jitter);
        return constrainToRange(error, Math.min(0, before) - reach, Math.max(0, before) + reach);
    }

    /** The standard deviation of its errors. */
    public double noise() {
        return noise;
    }

    /** A weight that was inherited is presumed right; of a new one, nothing is presumed. */
    void inherit() {
        previous = 0;
    }

    OutlierFilterState snapshot() {
        return OutlierFilterState.newBuilder()
                .setPrevious(previous)
                .setNoise(noise)
                .setJitter(jitter)
                .build();
    }
}
