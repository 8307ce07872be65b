package io.evenkeel.control.law;

import static com.google.common.primitives.Doubles.constrainToRange;

import io.evenkeel.control.checkpoint.GainState;

/**
 * How hard a controller acts on its error.
 *
 * <p>No fixed gain will do: a high one chases noise, and a low one takes 30 rounds. So, as a Kalman filter does, this
 * keeps the variance of what is still wrong with the weight, its <em>doubt</em>, and sets
 *
 * <pre>gain = doubt / (doubt + noise²)</pre>
 *
 * Each step pays doubt off, so the gain falls as 1/n and the weight becomes the mean of all the evidence. Doubt returns
 * when the recent errors are too one-sided to be noise. Overshoot, the sign of a slow or steep loop, lowers a limit.
 *
 * <p>Where a round has few requests, the noise is no error of measurement: some endpoints did get more work. Paying that
 * back adds only {@code gain / 2} to a round's variance, and stops runs of bad luck, so it raises the gain's floor.
 */
public final class Gain {
    static final double MAX = 0.32;
    private static final double MIN = 0.012;

    /** The floor for each unit of luck, and the most that luck can make it. */
    private static final double LUCK_GAIN = 0.5;

    private static final double MAX_LUCK_GAIN = 0.08;

    /** A new endpoint's weight is taken to be wrong by about 20%, and one from the previous owner by 1%. */
    private static final double NEW_DOUBT = 0.04;

    private static final double INHERITED_DOUBT = 1e-4;

    /** The newest error's share in a quick mean, which finds large faults, and in a slow one, which finds small. */
    private static final double QUICK = 0.3;

    private static final double SLOW = 0.08;

    /** How far from zero those means may stray by chance in a fleet of thousands, in standard deviations of one error. */
    private static final double QUICK_CHANCE = 4 * Math.sqrt(QUICK / (2 - QUICK));

    private static final double SLOW_CHANCE = 3.4 * Math.sqrt(SLOW / (2 - SLOW));

    /** Upkeep and subsets blunt a change of weight, so a step pays off less doubt than its size suggests. */
    private static final double PAYOFF = 0.8;

    private static final double OVERSHOOT = 0.25;
    private static final double LIMIT_CUT = 0.6;
    private static final double MIN_LIMIT = 0.04;
    private static final double LIMIT_RECOVERY = 0.01;
    private static final int CALM_STEPS = 12;

    private double doubt = NEW_DOUBT;
    private double limit = MAX;
    private double quickMean;
    private double slowMean;

    /** The furthest that the quick mean has gone in the present disturbance, or 0 if there is none. */
    private double swing;

    private int calmSteps;

    public Gain() {}

    Gain(GainState state) {
        doubt = state.getDoubt();
        limit = state.getLimit();
        quickMean = state.getQuickMean();
        slowMean = state.getSlowMean();
        swing = state.getSwing();
        calmSteps = state.getCalmSteps();
    }

    /**
     * The gain for this error.
     *
     * @param noise the standard deviation of this endpoint's errors
     * @param requests how many it serves in a round; 0 if that is not known
     */
    public double next(double error, double noise, double requests) {
        quickMean += QUICK * (constrainToRange(error, -Controller.MAX_ERROR, Controller.MAX_ERROR) - quickMean);
        slowMean += SLOW * (constrainToRange(error, -3 * noise, 3 * noise) - slowMean);
        double sudden = Math.abs(quickMean) - QUICK_CHANCE * noise;
        double unexplained = Math.max(sudden, Math.abs(slowMean) - SLOW_CHANCE * noise);
        if (unexplained > 0) {
            doubt = Math.max(doubt, unexplained * unexplained);
        }
        watchForOvershoot(sudden > 0);

        double luck = requests > 0 ? Math.min(noise, 1 / Math.sqrt(requests)) : 0;
        double floor = constrainToRange(LUCK_GAIN * luck, MIN, Math.min(limit, MAX_LUCK_GAIN));
        double variance = noise * noise;
        double gain = constrainToRange(doubt / (doubt + variance), floor, limit);
        double left = 1 - PAYOFF * gain;
        doubt = left * left * doubt + PAYOFF * gain * gain * variance;
        return gain;
    }

    /** In slow start, errors say too little about the final weight to settle any doubt. */
    double whileWarming(double noise) {
        doubt = NEW_DOUBT;
        return Math.min(limit, doubt / (doubt + 4 * noise * noise));
    }

    /** An old measurement is no new evidence. It can only finish a correction that is beyond doubt. */
    double forResent(double noise) {
        return doubt > 4 * noise * noise ? limit : 0;
    }

    void inherit() {
        doubt = INHERITED_DOUBT;
    }

    /** The standard deviation of what is still wrong with the weight. */
    double uncertainty() {
        return Math.sqrt(doubt);
    }

    GainState snapshot() {
        return GainState.newBuilder()
                .setDoubt(doubt)
                .setLimit(limit)
                .setQuickMean(quickMean)
                .setSlowMean(slowMean)
                .setSwing(swing)
                .setCalmSteps(calmSteps)
                .build();
    }

    private void watchForOvershoot(boolean disturbed) {
        if (!disturbed) {
            calmSteps = Math.min(calmSteps + 1, CALM_STEPS);
            if (calmSteps == CALM_STEPS) {
                swing = 0;
                limit += LIMIT_RECOVERY * (MAX - limit);
            }
            return;
        }
        calmSteps = 0;
        if (swing * quickMean < 0 && Math.abs(quickMean) > OVERSHOOT * Math.abs(swing)) {
            limit = Math.max(MIN_LIMIT, limit * LIMIT_CUT);
            swing = quickMean;
        } else if (Math.abs(quickMean) > Math.abs(swing)) {
            swing = quickMean;
        }
    }
}
