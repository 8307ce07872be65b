package io.evenkeel.control.law;

import io.evenkeel.control.signals.Signal;

/**
 * What one report says of an endpoint's weight.
 *
 * @param error how far its load is above its pool's, with outliers held back
 * @param noise the standard deviation of its errors
 * @param uncertainty the standard deviation of what is still wrong with {@code weight}
 */
record WeightEstimate(Signal signal, double weight, double error, double noise, double uncertainty) {
    /** The weight at which this load would be level. */
    double asked() {
        return weight - error;
    }
}
