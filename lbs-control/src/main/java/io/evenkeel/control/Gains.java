package io.evenkeel.control;

import static io.evenkeel.control.Numbers.clamp;

/**
 * How hard each row's controller acts on its error.
 *
 * <p>No fixed gain will do: a high one chases noise, and a low one takes 30 rounds. So, as a Kalman filter does, this
 * keeps the variance of what is still wrong with the weight, its <em>doubt</em>, and sets
 *
 * <pre>gain = doubt / (doubt + noise²)</pre>
 *
 * Each step pays doubt off, so the gain falls as 1/n and the weight becomes the mean of all the evidence. Doubt returns
 * when the recent errors are too one-sided to be noise. Overshoot, the sign of a slow or steep loop, lowers a ceiling.
 *
 * <p>Where a round has few requests, the noise is no error of measurement: some endpoints did get more work. Paying that
 * back adds only {@code gain / 2} to a round's variance, and stops runs of bad luck, so it raises the gain's floor.
 */
final class Gains {
    private static final double MAX = 0.32;
    private static final double MIN = 0.012;

    /** The floor for each unit of luck, and the most that luck can make it. */
    private static final double LUCK_GAIN = 0.5;

    private static final double MAX_LUCK_GAIN = 0.08;

    /** A new endpoint's weight is taken to be wrong by about 20%. */
    private static final double NEW_DOUBT = 0.04;

    private static final double INHERITED_DOUBT = 1e-4;

    /** The newest error's share in a quick mean, which finds large faults, and in a slow one, which finds small. */
    private static final double QUICK = 0.3;

    private static final double SLOW = 0.08;

    /** How many standard errors from zero those means may stray by chance, in a fleet of thousands. */
    private static final double QUICK_CHANCE = 4;

    private static final double SLOW_CHANCE = 3.4;

    /** Background work and subsets blunt a change of weight, so a step pays off less doubt than its size suggests. */
    private static final double PAYOFF = 0.8;

    private static final double OVERSHOOT = 0.25;
    private static final double CEILING_CUT = 0.6;
    private static final double MIN_CEILING = 0.04;
    private static final double CEILING_RECOVERY = 0.01;
    private static final int CALM_STEPS = 12;

    private double[] doubt = {};
    private double[] ceiling = {};
    private double[] quickMean = {};
    private double[] slowMean = {};

    /** The furthest that the quick mean has gone in the present disturbance, or 0 if there is none. */
    private double[] swing = {};

    private int[] calmSteps = {};

    void inherit(int row) {
        doubt[row] = INHERITED_DOUBT;
    }

    double recentError(int row) {
        return quickMean[row];
    }

    /** In slow start, errors say too little about the final weight to settle any doubt. */
    double whileWarming(int row, double noise) {
        doubt[row] = NEW_DOUBT;
        return Math.min(ceiling[row], doubt[row] / (doubt[row] + 4 * noise * noise));
    }

    /** An old measurement is no new evidence. It can only finish a correction that is beyond doubt. */
    double forResent(int row, double noise) {
        return doubt[row] > 4 * noise * noise ? ceiling[row] : 0;
    }

    /** {@code noise} is the standard deviation of this endpoint's errors, and {@code luck} that of its real load. */
    double next(int row, double error, double noise, double luck) {
        quickMean[row] += QUICK * (error - quickMean[row]);
        slowMean[row] += SLOW * (clamp(error, -3 * noise, 3 * noise) - slowMean[row]);
        double sudden = Math.abs(quickMean[row]) - QUICK_CHANCE * noise * Math.sqrt(QUICK / (2 - QUICK));
        double lasting = Math.abs(slowMean[row]) - SLOW_CHANCE * noise * Math.sqrt(SLOW / (2 - SLOW));
        if (sudden > 0 || lasting > 0) {
            double unexplained = Math.max(sudden, lasting);
            doubt[row] = Math.max(doubt[row], unexplained * unexplained);
        }
        watchForOvershoot(row, sudden > 0);

        double variance = noise * noise;
        double floor = clamp(LUCK_GAIN * luck, MIN, ceiling[row] < MAX_LUCK_GAIN ? ceiling[row] : MAX_LUCK_GAIN);
        double gain = clamp(doubt[row] / (doubt[row] + variance), floor, ceiling[row]);
        double left = 1 - PAYOFF * gain;
        doubt[row] = left * left * doubt[row] + PAYOFF * gain * gain * variance;
        return gain;
    }

    void apply(Columns columns) {
        doubt = columns.of(doubt, NEW_DOUBT);
        ceiling = columns.of(ceiling, MAX);
        quickMean = columns.of(quickMean, 0);
        slowMean = columns.of(slowMean, 0);
        swing = columns.of(swing, 0);
        calmSteps = columns.of(calmSteps);
    }

    private void watchForOvershoot(int row, boolean disturbed) {
        if (!disturbed) {
            calmSteps[row] = Math.min(calmSteps[row] + 1, CALM_STEPS);
            if (calmSteps[row] == CALM_STEPS) {
                swing[row] = 0;
                ceiling[row] += CEILING_RECOVERY * (MAX - ceiling[row]);
            }
            return;
        }
        calmSteps[row] = 0;
        if (swing[row] * quickMean[row] < 0 && Math.abs(quickMean[row]) > OVERSHOOT * Math.abs(swing[row])) {
            ceiling[row] = Math.max(MIN_CEILING, ceiling[row] * CEILING_CUT);
            swing[row] = quickMean[row];
        } else if (Math.abs(quickMean[row]) > Math.abs(swing[row])) {
            swing[row] = quickMean[row];
        }
    }
}
