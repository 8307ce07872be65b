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

    /** Scales the measured endpoints to their former total, so that the others keep their shares, within bounds. */
    static void conserve(List<Member> members, double[] weights, double total) {
        double scale = total / measuredTotal(members, weights);
        double aboveFloor = 0;
        double belowCeiling = 0;
        double excess = -total;
        for (int i = 0; i < weights.length; i++) {
            if (members.get(i).isMeasured()) {
                weights[i] = Math.max(MIN, Math.min(MAX, weights[i] * scale));
                aboveFloor += weights[i] - MIN;
                belowCeiling += MAX - weights[i];
                excess += weights[i];
            }
        }
        // What the bounds added or cut off is made up by those with room, in proportion to their room.
        for (int i = 0; i < weights.length && Math.abs(excess) > 1e-9; i++) {
            if (members.get(i).isMeasured()) {
                double room = excess > 0 ? weights[i] - MIN : MAX - weights[i];
                weights[i] -= excess * room / Math.max(Math.abs(excess), excess > 0 ? aboveFloor : belowCeiling);
            }
        }
    }
}
