package io.evenkeel.control.affinity;

/**
 * The requests that an endpoint gets beyond what its share of the keys would usually bring, in units of an equal share. They come
 * from a few popular keys, so they hardly change with its weight, and jump when such a key comes or goes. This is their mean since
 * the last jump.
 */
final class Surplus {
    private static final int MEMORY = 24;

    /** In standard deviations of one round's figure. */
    private static final double JUMP = 3.5;

    private static final double LEAST_NOISE = 0.01;

    private double mean;
    private double variance;
    private int rounds;

    /** {@code chance} is the variance that requests would have if they came at random. Callers in bursts make it more. */
    void observe(double surplus, double chance) {
        variance = Math.max(variance, Math.max(chance, LEAST_NOISE * LEAST_NOISE));
        double surprise = surplus - mean;
        boolean jumped = surprise * surprise > JUMP * JUMP * variance;
        if (rounds > 0) {
            variance += (Math.min(surprise * surprise, JUMP * JUMP * variance) - variance) / MEMORY;
        }
        rounds = jumped ? 1 : Math.min(rounds + 1, MEMORY);
        mean += surprise / rounds;
    }

    /** Its keys have changed, so the next figure stands alone. */
    void restart() {
        rounds = 0;
    }

    void forget() {
        mean = 0;
        variance = 0;
        rounds = 0;
    }

    /** Whether its keys have changed since the last figure. */
    boolean isStale() {
        return rounds == 0 && variance > 0;
    }

    double mean() {
        return mean;
    }

    /** The standard deviation of the mean. */
    double uncertainty() {
        return Math.sqrt(variance / Math.max(1, rounds));
    }
}
