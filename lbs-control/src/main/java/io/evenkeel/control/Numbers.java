package io.evenkeel.control;

/** Arithmetic for the loops that run for every endpoint in every round. */
final class Numbers {
    private Numbers() {}

    /** With no branch, as {@code Math.max} of longs would have on JDK 17. Half of all periods are above the interval. */
    static long greater(long one, long other) {
        long excess = other - one;
        return other - (excess & (excess >> 63));
    }

    /** Near 1, where most loads and weights are, a series that is right to seven places takes a quarter of the time. */
    static double log(double value) {
        if (!(value > 0.5 && value < 2)) {
            return Math.log(value);
        }
        double z = (value - 1) / (value + 1);
        double z2 = z * z;
        double z4 = z2 * z2;
        return z
                * (2
                        + z2 * (2.0 / 3)
                        + z4 * (2.0 / 5 + z2 * (2.0 / 7) + z4 * (2.0 / 9 + z2 * (2.0 / 11) + z4 * (2.0 / 13))));
    }

    /** Likewise near 0. */
    static double exp(double x) {
        if (!(Math.abs(x) < 0.25)) {
            return Math.exp(x);
        }
        double x2 = x * x;
        return 1 + (x + x2 * (1.0 / 2 + x * (1.0 / 6) + x2 * (1.0 / 24 + x * (1.0 / 120) + x2 * (1.0 / 720))));
    }

    /** A bound is seldom reached, so these branches are all but free. {@code Math.min} and {@code max} are not. */
    static double clamp(double value, double least, double most) {
        if (value < least) {
            return least;
        }
        return value > most ? most : value;
    }
}
