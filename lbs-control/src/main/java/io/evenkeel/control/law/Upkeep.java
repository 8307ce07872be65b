package io.evenkeel.control.law;

import static com.google.common.primitives.Doubles.constrainToRange;

import io.evenkeel.control.checkpoint.UpkeepState;

/**
 * How much more upkeep one endpoint has than its pool. Away from the peak that alone makes it look busier, so the part of
 * an error that upkeep can explain is learned here, by a Kalman filter, and never reaches the controller.
 */
final class Upkeep {
    /** The standard deviation of upkeep in a pool of which nothing is known. */
    static final double USUAL_SPREAD = 0.04;

    private static final double NEW_VARIANCE = USUAL_SPREAD * USUAL_SPREAD;

    /** Upkeep changes, but slowly: by about 0.05% of capacity a round. */
    private static final double DRIFT = 0.0005 * 0.0005;

    private static final double FAULT = 0.5;
    private static final double LEAST_RATIO = 0.01;

    /** A fraction of capacity. */
    private double excess;

    private double variance = NEW_VARIANCE;

    Upkeep() {}

    Upkeep(UpkeepState state) {
        excess = state.getExcess();
        variance = state.getVariance();
    }

    /** The log of the load, relative to its pool's, that it has now if its weight is right for the peak. */
    double explained(LoadRegime regime) {
        return regime.offPeak() == 0 ? 0 : Math.log(ratio(regime));
    }

    /**
     * Learns from one report.
     *
     * @param error what {@link #explained} left of its load
     * @param doubt how far its weight may be out, if it has never been right. What looked like upkeep may have been that.
     */
    void learn(double error, double noise, double doubt, LoadRegime regime) {
        variance = Math.min(variance + DRIFT, NEW_VARIANCE);
        double offPeak = regime.offPeak();
        // A fall far beyond what upkeep could be is a fault, and says nothing of it.
        if (offPeak > 0 && error > -FAULT - 2 * regime.ambiguity()) {
            double ratio = ratio(regime);
            double prior = Math.max(variance * offPeak * offPeak, Math.min(doubt, regime.ambiguity()) * doubt);
            double gain = prior / (prior + noise * noise * ratio * ratio);
            excess = bounded(bounded(excess, regime) + gain * ratio * Math.expm1(error) / offPeak, regime);
            variance *= doubt > 0 ? 1 : 1 - gain;
        }
    }

    Upkeep copy() {
        return new Upkeep(snapshot());
    }

    UpkeepState snapshot() {
        return UpkeepState.newBuilder().setExcess(excess).setVariance(variance).build();
    }

    private double ratio(LoadRegime regime) {
        return Math.max(LEAST_RATIO, 1 + bounded(excess, regime) * regime.offPeak());
    }

    /** No endpoint has less than none. One with over twice the pool's can safely be taken for a slow one. */
    private static double bounded(double excess, LoadRegime regime) {
        return constrainToRange(excess, -regime.upkeep(), regime.upkeep());
    }
}
