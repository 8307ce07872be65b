package io.evenkeel.control;

import static io.evenkeel.control.Numbers.clamp;

import io.evenkeel.api.Explanation;
import org.jspecify.annotations.Nullable;

/**
 * A PID controller for each row, in velocity form: its output is a delta on the log of the weight. The weight is thus
 * the integral, and bounding it is all that anti-windup takes.
 *
 * <pre>delta = -gain × (error + P × change of error + D × change of that change)</pre>
 */
@SuppressWarnings("EnumOrdinal") // Storing a constant in every row would cost the collector more.
final class Controllers {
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

    private static final Bound[] BOUNDS = Bound.values();

    private final ErrorFilters filters = new ErrorFilters();
    private final Gains gains = new Gains();
    private double[] lastError = {};
    private double[] lastChange = {};
    private double[] lastBend = {};
    private double[] lastGain = {};
    private double[] delta = {};
    /** The ordinal of a {@link Bound}. */
    private int[] bound = {};

    /** The log of the weight in force, and the level, when the level last responded to a rising weight. */
    private double[] raisedFrom = {};

    private double[] raisedAt = {};

    void inherit(int row) {
        filters.inherit(row);
        gains.inherit(row);
    }

    /** What held back its last step. */
    Bound bound(int row) {
        return BOUNDS[bound[row]];
    }

    /**
     * The delta on {@code logWeight}, which is 0 for the mean weight.
     *
     * @param ramping whether slow start holds it below some other endpoint
     */
    double step(Readings readings, int row, boolean ramping, double logWeight, double rawError, double fleetNoise) {
        double error = clamp(rawError, -MAX_ERROR, MAX_ERROR);
        double strength;
        if (ramping) {
            strength = gains.whileWarming(row, fleetNoise);
        } else if (readings.isResent(row)) {
            strength = gains.forResent(row, filters.noise(row));
        } else {
            error = filters.pass(row, error, readings.under[row], fleetNoise);
            strength = gains.next(row, error, filters.noise(row), readings.luck(row, fleetNoise));
        }
        double change = Double.isNaN(lastError[row]) ? 0 : error - lastError[row];
        lastBend[row] = change - lastChange[row];
        lastChange[row] = change;
        lastError[row] = error;
        lastGain[row] = strength * (readings.queueing[row] ? QUEUE_DISCOUNT : 1);
        delta[row] = -lastGain[row] * (error + P * change + D * lastBend[row]);
        bound[row] = Bound.NONE.ordinal();
        atMost(row, MAX_STEP, Bound.STEP);
        restrainRise(readings, row, ramping, logWeight, fleetNoise);
        atLeast(row, -MAX_STEP, Bound.STEP);
        // A saturated CPU reads the same every time, and must be relieved. A rate of requests never does.
        if (readings.stuck[row] && !Double.isNaN(readings.rps[row])) {
            atLeast(row, 0, Bound.STUCK);
        } else {
            atLeast(row, LOG_MIN - logWeight, Bound.FLOOR);
        }
        return delta[row];
    }

    /** Null before the first. In velocity form, the error itself is the integral term. */
    Explanation.@Nullable Step lastStep(int row) {
        if (Double.isNaN(lastError[row])) {
            return null;
        }
        return new Explanation.Step(
                lastError[row],
                filters.noise(row),
                lastGain[row],
                -lastGain[row] * P * lastChange[row],
                -lastGain[row] * lastError[row],
                -lastGain[row] * D * lastBend[row],
                delta[row]);
    }

    void apply(Columns columns) {
        filters.apply(columns);
        gains.apply(columns);
        lastError = columns.of(lastError, Double.NaN);
        lastChange = columns.of(lastChange, 0);
        lastBend = columns.of(lastBend, 0);
        lastGain = columns.of(lastGain, 0);
        delta = columns.of(delta, 0);
        bound = columns.of(bound);
        raisedFrom = columns.of(raisedFrom, Double.NaN);
        raisedAt = columns.of(raisedAt, 0);
    }

    /** Too much traffic can sink an endpoint, so a weight goes above the mean only on evidence that can be believed. */
    private void restrainRise(Readings readings, int row, boolean ramping, double logWeight, double noise) {
        if (readings.stuck[row]) {
            atMost(row, 0, Bound.STUCK);
        } else if (ramping) {
            // The ramp must not carry it past the fleet's load, so it sheds all of a clear excess at once.
            double excess = lastError[row] + RAMP_LEAD;
            atMost(
                    row,
                    Math.min(Math.max(0, -logWeight), excess > 0 && excess < 2 * noise ? 0 : -excess),
                    Bound.SLOW_START);
        } else if (readings.under[row] - readings.busy[row] > LOG_MAX) {
            // No machine is that fast. It may just be too light to have had a request, so it can leave the floor.
            atMost(row, Math.max(0, LOG_HALF - logWeight), Bound.IMPLAUSIBLE);
        } else if (isDeaf(row, readings.under[row], readings.busy[row])) {
            atMost(row, 0, Bound.DEAF);
        } else {
            atMost(row, LOG_MAX - logWeight, Bound.CEILING);
        }
    }

    private void atMost(int row, double most, Bound reason) {
        if (delta[row] >= most) {
            delta[row] = most;
            bound[row] = reason.ordinal();
        }
    }

    private void atLeast(int row, double least, Bound reason) {
        if (delta[row] <= least) {
            delta[row] = least;
            bound[row] = reason.ordinal();
        }
    }

    private boolean isDeaf(int row, double logWeight, double level) {
        if (logWeight <= 0 || gains.recentError(row) > -DEAF_ERROR) {
            raisedFrom[row] = Double.NaN;
            return false;
        }
        if (Double.isNaN(raisedFrom[row]) || Math.abs(level - raisedAt[row]) > DEAF_RESPONSE) {
            raisedFrom[row] = logWeight;
            raisedAt[row] = level;
        }
        return logWeight - raisedFrom[row] > DEAF_GROWTH;
    }
}
