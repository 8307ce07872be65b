package io.evenkeel.core.control;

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
    private boolean free = true;

    /** The log of the weight in force, and the level, when the level last responded to a rising weight. */
    private double raisedFrom = Double.NaN;

    private double raisedAt;

    Controller(boolean inherited) {
        filter = new ErrorFilter(inherited);
        gain = new Gain(inherited);
    }

    /** Whether no bound or rule held back its last step. */
    boolean isFree() {
        return free;
    }

    /**
     * The delta on {@code logWeight}, which is 0 for the mean weight.
     *
     * @param ramping whether slow start holds it below some other endpoint
     */
    double step(Reading reading, boolean ramping, double logWeight, double rawError, double fleetNoise) {
        double error = Math.max(-MAX_ERROR, Math.min(MAX_ERROR, rawError));
        double strength;
        if (ramping) {
            strength = gain.whileWarming(fleetNoise);
        } else if (reading.isResent()) {
            strength = gain.forResent(filter.noise());
        } else {
            error = filter.pass(error, reading.under, fleetNoise);
            strength = gain.next(error, filter.noise());
        }
        double change = Double.isNaN(lastError) ? 0 : error - lastError;
        double terms = error + P * change + D * (change - lastChange);
        lastError = error;
        lastChange = change;
        double delta = -strength * terms * (reading.queueing ? QUEUE_DISCOUNT : 1);
        double most = Math.min(MAX_STEP, mostAllowed(reading, ramping, logWeight, error, fleetNoise));
        double least = Math.max(-MAX_STEP, leastAllowed(reading, logWeight));
        free = delta < most && delta > least;
        return Math.max(least, Math.min(most, delta));
    }

    /** Too much traffic can sink an endpoint, so a weight goes above the mean only on evidence that can be believed. */
    private double mostAllowed(Reading reading, boolean ramping, double logWeight, double error, double noise) {
        if (reading.stuck) {
            return 0;
        }
        if (ramping) {
            // The ramp must not carry it past the fleet's load, so it sheds all of a clear excess at once.
            double excess = error + RAMP_LEAD;
            return Math.min(Math.max(0, -logWeight), excess > 0 && excess < 2 * noise ? 0 : -excess);
        }
        if (reading.under - reading.busy > LOG_MAX) {
            // No machine is that fast. It may just be too light to have had a request, so it can leave the floor.
            return Math.max(0, LOG_HALF - logWeight);
        }
        return isDeaf(reading.under, reading.busy) ? 0 : LOG_MAX - logWeight;
    }

    /** A saturated CPU reads the same every time, and must be relieved. A rate of requests never does. */
    private static double leastAllowed(Reading reading, double logWeight) {
        return reading.stuck && reading.load.rps() != null ? 0 : LOG_MIN - logWeight;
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
