package io.evenkeel.api;

import java.time.Duration;

/**
 * What a squeeze test asks of the read side: to multiply one endpoint's weight, for a short while. It travels beside the
 * table's rows and never in them, so whatever does not know of it, or reads a table as learned, sees ordinary weights.
 *
 * <p>Its deadline is a length of time, which each worker counts on its own clock from when the value reached it. No two
 * clocks are compared.
 *
 * @param factor 1 while a test holds the weights and raises none
 * @param serial differs from the last one's, to renew the deadline
 */
public record RaisedWeight(Address address, double factor, Duration lasts, long serial) {
    public static final double MAX_FACTOR = 100;

    public RaisedWeight {
        if (!(factor >= 1 && factor <= MAX_FACTOR)) {
            throw new InvalidValueException("factor", factor, "a number from 1 to 100");
        }
    }
}
