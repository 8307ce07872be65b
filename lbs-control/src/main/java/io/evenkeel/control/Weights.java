package io.evenkeel.control;

import static io.evenkeel.control.Numbers.clamp;

import java.util.Arrays;

/** Arithmetic on arrays of weights whose mean is 1. */
final class Weights {
    /** The bounds of a learned weight. The floor leaves a sick endpoint the trickle that shows its recovery. */
    static final double MIN = 0.01;

    static final double MAX = 16;

    private Weights() {}

    static void normalise(double[] weights) {
        double sum = sum(weights);
        if (!(sum > 1e-100 && sum < 1e100)) {
            // A strategy may use any scale, even one whose sum overflows.
            double max = Arrays.stream(weights).max().orElse(1);
            Arrays.setAll(weights, i -> weights[i] / max);
            sum = sum(weights);
        }
        double scale = weights.length / sum;
        for (int i = 0; i < weights.length; i++) {
            weights[i] = Math.max(weights[i] * scale, 1e-9);
        }
    }

    static double total(boolean[] counted, double[] weights) {
        double total = 0;
        for (int i = 0; i < weights.length; i++) {
            total += counted[i] ? weights[i] : 0;
        }
        return total;
    }

    /** Scales the measured endpoints to their former total, so that the others keep their shares, within bounds. */
    static void conserve(boolean[] measured, double[] weights, double total) {
        double scale = total / total(measured, weights);
        int count = 0;
        for (int i = 0; i < weights.length; i++) {
            if (measured[i]) {
                weights[i] = clamp(weights[i] * scale, MIN, MAX);
                count++;
            }
        }
        // What the bounds added or cut off is made up by those with room, in proportion to their room.
        double bounded = total(measured, weights);
        double excess = bounded - total;
        double allRoom = Math.max(Math.abs(excess), excess > 0 ? bounded - count * MIN : count * MAX - bounded);
        for (int i = 0; i < weights.length && Math.abs(excess) > 1e-9; i++) {
            if (measured[i]) {
                weights[i] -= excess * (excess > 0 ? weights[i] - MIN : MAX - weights[i]) / allRoom;
            }
        }
    }

    private static double sum(double[] weights) {
        double sum = 0;
        for (double weight : weights) {
            sum += weight;
        }
        return sum;
    }
}
