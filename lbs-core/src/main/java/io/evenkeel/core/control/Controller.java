package io.evenkeel.core.control;

import static io.evenkeel.core.control.Numbers.clamp;

import io.evenkeel.api.Explanation;
import org.jspecify.annotations.Nullable;

/**
 * One endpoint's PID controller, in velocity form: its output is a delta on the log of the weight. The weight is thus
 * the integral, and bounding it is all that anti-windup takes.
 *
 * <pre>delta = -gain × (error + P × change of error + D × change of that change)</pre>
 */
final class Controller {
    private static final double P = 0.1;
    private static final double D = 0.02;

    /** Queues grow faster than traffic, so an error that comes from requests in flight overstates the remedy. */
    private static final double QUEUE_DISCOUNT = 0.7;

    /** Reports trail a ramp, so slow start aims this far short of the fleet's level. */
    private static final double RAMP_LEAD = 0.08;

    private static final double MAX_ERROR = 1.5;
    private static final double MAX_STEP = 0.35;
    private static final double LOG_MIN = Math.log(Weights.MIN);
    private static final double LOG_HALF = Math.log(0.5);
    private static final double LOG_MAX = Math.log(Weights.MAX);

    /** An endpoint is deaf if it stays this far below the fleet, and its level barely moves, while its weight grows. */
    private static final double DEAF_ERROR = 0.2;

    private static final double DEAF_RESPONSE = 0.15;
    private static final double DEAF_GROWTH = 0.5;

    private final ErrorFilter filter;
    private final Gain gain;
    private double lastError = Double.NaN;
    private double lastChange;
    private double lastBend;
    private double lastGain;
    private double delta;
    private Bound bound = Bound.NONE;

    /** The log of the weight in force, and the level, when the level last responded to a rising weight. */
    private double raisedFrom = Double.NaN;

    private double raisedAt;

    Controller(boolean inherited) {
        filter = new ErrorFilter(inherited);
        gain = new Gain(inherited);
    }

    /** What held back its last step. */
    Bound bound() {
        return bound;
    }

    /**
     * The delta on {@code logWeight}, which is 0 for the mean weight.
     *
     * @param ramping whether slow start holds it below some other endpoint
     */
    double step(Reading reading, boolean ramping, double logWeight, double rawError, double fleetNoise) {
        double error = clamp(rawError, -MAX_ERROR, MAX_ERROR);
        double strength;
        if (ramping) {
            strength = gain.whileWarming(fleetNoise);
        } else if (reading.isResent()) {
            strength = gain.forResent(filter.noise());
        } else {
            error = filter.pass(error, reading.under, fleetNoise);
            strength = gain.next(error, filter.noise(), reading.luck(fleetNoise));
        }
        double change = Double.isNaN(lastError) ? 0 : error - lastError;
        lastBend = change - lastChange;
        lastChange = change;
        lastError = error;
        lastGain = strength * (reading.queueing ? QUEUE_DISCOUNT : 1);
        delta = -lastGain * (error + P * change + D * lastBend);
        bound = Bound.NONE;
        atMost(MAX_STEP, Bound.STEP);
        restrainRise(reading, ramping, logWeight, fleetNoise);
        atLeast(-MAX_STEP, Bound.STEP);
        // A saturated CPU reads the same every time, and must be relieved. A rate of requests never does.
        if (reading.stuck && !Double.isNaN(reading.rps)) {
            atLeast(0, Bound.STUCK);
        } else {
            atLeast(LOG_MIN - logWeight, Bound.FLOOR);
        }
        return delta;
    }

    /** Null before the first. In velocity form, the error itself is the integral term. */
    Explanation.@Nullable Step lastStep() {
        if (Double.isNaN(lastError)) {
            return null;
        }
        return new Explanation.Step(
                lastError,
                filter.noise(),
                lastGain,
                -lastGain * P * lastChange,
                -lastGain * lastError,
                -lastGain * D * lastBend,
                delta);
    }

    void carry(Checkpoint checkpoint) {
        filter.carry(checkpoint);
        gain.carry(checkpoint);
        lastError = checkpoint.number(lastError);
        lastChange = checkpoint.number(lastChange);
        lastBend = checkpoint.number(lastBend);
        lastGain = checkpoint.number(lastGain);
        delta = checkpoint.number(delta);
        bound = checkpoint.constant(bound);
        raisedFrom = checkpoint.number(raisedFrom);
        raisedAt = checkpoint.number(raisedAt);
    }

    /** Too much traffic can sink an endpoint, so a weight goes above the mean only on evidence that can be believed. */
    private void restrainRise(Reading reading, boolean ramping, double logWeight, double noise) {
        if (reading.stuck) {
            atMost(0, Bound.STUCK);
        } else if (ramping) {
            // The ramp must not carry it past the fleet's load, so it sheds all of a clear excess at once.
            double excess = lastError + RAMP_LEAD;
            atMost(Math.min(Math.max(0, -logWeight), excess > 0 && excess < 2 * noise ? 0 : -excess), Bound.SLOW_START);
        } else if (reading.under - reading.busy > LOG_MAX) {
            // No machine is that fast. It may just be too light to have had a request, so it can leave the floor.
            atMost(Math.max(0, LOG_HALF - logWeight), Bound.IMPLAUSIBLE);
        } else if (isDeaf(reading.under, reading.busy)) {
            atMost(0, Bound.DEAF);
        } else {
            atMost(LOG_MAX - logWeight, Bound.CEILING);
        }
    }

    private void atMost(double most, Bound reason) {
        if (delta >= most) {
            delta = most;
            bound = reason;
        }
    }

    private void atLeast(double least, Bound reason) {
        if (delta <= least) {
            delta = least;
            bound = reason;
        }
    }

    private boolean isDeaf(double logWeight, double level) {
        if (logWeight <= 0 || gain.recentError() > -DEAF_ERROR) {
            raisedFrom = Double.NaN;
            return false;
        }
        if (Double.isNaN(raisedFrom) || Math.abs(level - raisedAt) > DEAF_RESPONSE) {
            raisedFrom = logWeight;
            raisedAt = level;
        }
        return logWeight - raisedFrom > DEAF_GROWTH;
    }
}
