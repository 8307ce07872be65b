package io.evenkeel.control.law;

import static com.google.common.primitives.Doubles.constrainToRange;

import io.evenkeel.api.Explanation;
import org.jspecify.annotations.Nullable;

/**
 * One endpoint's PID controller.
 *
 * <p>It works in logarithms, where load follows weight about one for one whatever the service or the unit. It is in
 * velocity form: its output is a change of the weight, so the weight is the integral, and bounding the weight is all that
 * anti-windup takes.
 *
 * <pre>
 * error  = load + log(weight / the weight that the load was measured under) - set point
 * change = -gain × (error + P × change of error + D × change of that change)
 * </pre>
 *
 * The error's middle term is zero once a weight is in force. Until then it predicts the load that the weight would bring,
 * so neither a step on its way to clients, nor a blend, nor a dry run can wind the controller up. Since that already looks
 * ahead, P and D are small: larger ones only add noise. {@link Gain} sets the gain.
 */
final class Controller {
    /** No weight changes by more than a factor of 1.42 in a round. */
    static final double MAX_STEP = 0.35;

    static final double MAX_ERROR = 1.5;

    private static final double P = 0.1;
    private static final double D = 0.02;

    private double error = Double.NaN;
    private double slope;
    private double bend;
    private double gain;

    /** Returns the change of the weight's logarithm, before any bound. */
    double step(double nextError, double nextGain) {
        double bounded = constrainToRange(nextError, -MAX_ERROR, MAX_ERROR);
        double nextSlope = Double.isNaN(error) ? 0 : bounded - error;
        bend = nextSlope - slope;
        slope = nextSlope;
        error = bounded;
        gain = nextGain;
        return -gain * (error + P * slope + D * bend);
    }

    /** Null before the first. In velocity form, the error itself is the integral term. */
    Explanation.@Nullable Step lastStep(double noise, double change) {
        return Double.isNaN(error)
                ? null
                : new Explanation.Step(error, noise, gain, -gain * P * slope, -gain * error, -gain * D * bend, change);
    }
}
