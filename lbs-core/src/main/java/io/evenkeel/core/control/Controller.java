package io.evenkeel.core.control;

/**
 * One endpoint's PID controller, in velocity form: its output is a delta on the log of the weight, so the weight is
 * the integral, and bounding the weight is all that anti-windup takes.
 *
 * <p>No fixed gain will do: a high one chases noise, and a low one takes 30 rounds. So the gain falls as 1/n while the
 * error looks like noise, which makes the weight the mean of all the evidence, and rises when the error stands out.
 */
final class Controller {
    private static final double MAX_GAIN = 0.35;
    private static final double MIN_GAIN = 0.012;
    private static final double INHERITED_DOUBT = 0;
    private static final double KP = 0.3;
    private static final double KD = 0.05;
    private static final double MAX_STEP = 0.35;
    private static final double FAST = 0.3;
    private static final double SLOW = 0.08;
    private static final double Z0 = 3;
    private static final double Z1 = 3;
    private static final double PACE = 1;
    private static final double TRUST = 1;
    private static final double CUT = 0.6;
    private static final double QUEUE = 0.6;
    private static final double NEW_DOUBT = 0.04;

    private double gain;
    private double doubt;
    private double ceiling = MAX_GAIN;
    private double recent;
    private double lasting;
    private double swing;
    private double lastError = Double.NaN;
    private double lastChange;
    private boolean free = true;
    private double raisedFrom = Double.NaN;
    private double raisedAt;

    Controller(boolean inherited) {
        doubt = inherited ? INHERITED_DOUBT : NEW_DOUBT;
    }

    boolean isFree() {
        return free;
    }

    double step(Member member, double weight, double error, double noise) {
        Reading reading = member.reading;
        double reach = Math.max(1.5, 3 * noise);
        double e = Math.max(-reach, Math.min(reach, error));
        adapt(e, noise, member.isWarm());
        double change = Double.isNaN(lastError) ? 0 : e - lastError;
        double delta = -gain * (reading.queueing ? QUEUE : 1) * (e + KP * change + KD * (change - lastChange));
        lastError = e;
        lastChange = change;
        delta = Math.max(-MAX_STEP, Math.min(MAX_STEP, delta));
        double log = Math.log(weight);
        double most = Math.log(Weights.MAX) - log;
        double least = Math.log(Weights.MIN) - log;
        double toMean = Math.max(0, -log);
        if (!member.isWarm()) {
            most = Math.min(toMean, Math.max(-error, -1));
        } else if (log - error > Math.log(Weights.MAX) || isUnresponsive(log, reading)) {
            most = toMean;
        }
        if (reading.stuck) {
            most = Math.min(most, 0);
            least = reading.load.rps() != null ? 0 : least;
        }
        free = delta < most && delta > least;
        return Math.max(least, Math.min(most, delta));
    }

    private boolean isUnresponsive(double log, Reading reading) {
        if (log <= 0 || recent > -0.2) {
            raisedFrom = Double.NaN;
            return false;
        }
        if (Double.isNaN(raisedFrom) || Math.abs(reading.level - raisedAt) > 0.15) {
            raisedFrom = log;
            raisedAt = reading.level;
        }
        return log - raisedFrom > 0.6;
    }

    private void adapt(double error, double noise, boolean warm) {
        if (!warm) {
            gain = ceiling;
            return;
        }
        boolean first = Double.isNaN(lastError);
        recent += FAST * (error - recent);
        lasting += SLOW * (Math.max(-3 * noise, Math.min(3 * noise, error)) - lasting);
        double z = Math.abs(recent) / (noise * Math.sqrt(FAST / (2 - FAST)));
        double zs = Math.abs(lasting) / (noise * Math.sqrt(SLOW / (2 - SLOW)));
        if (z > Z0) {
            if (swing * recent < 0 && Math.abs(recent) > 0.25 * Math.abs(swing)) {
                ceiling = Math.max(0.04, ceiling * CUT);
                swing = recent;
            } else if (Math.abs(recent) > Math.abs(swing)) {
                swing = recent;
            }
        }
        swing *= 0.97;
        if (Math.abs(swing) < noise) swing = 0;
        ceiling += 0.005 * (MAX_GAIN - ceiling);
        double noiseSquared = noise * noise;
        if (!first || doubt > INHERITED_DOUBT) {
            doubt = Math.max(doubt, TRUST * (z * z - Z0 * Z0) * noiseSquared * FAST / (2 - FAST));
            doubt = Math.max(doubt, TRUST * (zs * zs - Z1 * Z1) * noiseSquared * SLOW / (2 - SLOW));
        }
        gain = Math.max(MIN_GAIN, Math.min(ceiling, doubt / (doubt + noiseSquared)));
        doubt = Math.pow(1 - PACE * gain, 2) * doubt + PACE * gain * gain * noiseSquared;
    }
}
