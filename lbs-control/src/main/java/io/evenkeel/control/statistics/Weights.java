package io.evenkeel.control.statistics;

import static com.google.common.primitives.Doubles.constrainToRange;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.Arrays;
import java.util.stream.DoubleStream;

/** Arithmetic on arrays of weights. A weight of 1 is an equal share. */
public final class Weights {
    /** The bounds of a learned weight. The floor leaves a sick endpoint the trickle that shows its recovery. */
    public static final double MIN = 0.01;

    public static final double MAX = 16;

    private static final int MAX_ITERATIONS = 100;

    private Weights() {}

    /** Scales them, in place, to a mean of 1. */
    public static void normalise(double[] weights) {
        // A strategy may use any scale, even one whose sum overflows.
        double max = 0;
        for (double weight : weights) {
            max = Math.max(max, weight);
        }
        double sum = 0;
        for (double weight : weights) {
            sum += weight / max;
        }
        for (int i = 0; i < weights.length; i++) {
            weights[i] = Math.max(weights[i] / max * weights.length / sum, 1e-9);
        }
    }

    /** Likewise, with none beyond {@link #MIN} or {@link #MAX}. */
    public static void normaliseWithinBounds(double[] weights) {
        normalise(weights);
        if (Arrays.stream(weights).anyMatch(weight -> weight < MIN || weight > MAX)) {
            fit(
                    weights,
                    DoubleStream.generate(() -> MIN).limit(weights.length).toArray(),
                    DoubleStream.generate(() -> MAX).limit(weights.length).toArray());
        }
    }

    /**
     * Scales them, in place, so that their mean is 1 once each is held within its bounds, and returns the factor. If the
     * bounds allow no such mean, all end at a bound.
     */
    @CanIgnoreReturnValue
    public static double fit(double[] weights, double[] least, double[] most) {
        double scale = 1;
        for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
            double total = 0;
            double free = 0;
            for (int i = 0; i < weights.length; i++) {
                double bounded = constrainToRange(weights[i] * scale, least[i], most[i]);
                total += bounded;
                free += bounded > least[i] && bounded < most[i] ? bounded : 0;
            }
            double lacking = weights.length - total;
            if (Math.abs(lacking) < 1e-9 * weights.length) {
                break;
            }
            // Exact unless more weights reach or leave a bound on the way.
            scale *= constrainToRange(1 + lacking / (free > 0 ? free : total), 0.7, 1.5);
        }
        for (int i = 0; i < weights.length; i++) {
            weights[i] = constrainToRange(weights[i] * scale, least[i], most[i]);
        }
        return scale;
    }
}
