package io.evenkeel.core.control;

/** Arithmetic for the loops that run for every endpoint in every round. */
final class Numbers {
    private Numbers() {}

    /** A bound is seldom reached, so these branches are all but free. {@code Math.min} and {@code max} are not. */
    static double clamp(double value, double least, double most) {
        if (value < least) {
            return least;
        }
        return value > most ? most : value;
    }
}
