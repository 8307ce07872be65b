package io.evenkeel.core.control;

import java.util.List;

/** Arithmetic on arrays of weights whose mean is 1. */
final class Weights {
    /** The bounds of a learned weight. The floor leaves a sick endpoint the trickle that shows its recovery. */
    static final double MIN = 0.01;

    static final double MAX = 16;

    private Weights() {}

    static void normalise(double[] weights) {
        double max = 0;
        for (double weight : weights) {
            max = Math.max(max, weight);
        }
        double sum = 0;
        for (double weight : weights) {
            sum += weight / max;
        }
        for (int i = 0; i < weights.length; i++) {
            weights[i] = Math.max(weights[i] / max * (weights.length / sum), 1e-9);
        }
    }

    static double measuredTotal(List<Member> members, double[] weights) {
        double total = 0;
        for (int i = 0; i < weights.length; i++) {
            total += members.get(i).isMeasured() ? weights[i] : 0;
        }
        return total;
    }

    /** Scales the measured endpoints to their former total, so that the others keep their shares, and bounds them. */
    static void conserve(List<Member> members, double[] weights, double total) {
        double scale = total / measuredTotal(members, weights);
        for (int i = 0; i < weights.length; i++) {
            if (members.get(i).isMeasured()) {
                weights[i] = Math.max(MIN, Math.min(MAX, weights[i] * scale));
            }
        }
    }
}
