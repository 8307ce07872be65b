package io.evenkeel.client;

import java.time.Duration;
import java.util.random.RandomGenerator;

/**
 * Pauses that double up to a limit. Each is drawn from the upper three quarters of its range, so that a fleet which lost
 * the control plane together does not return together. Not thread-safe.
 */
public final class Backoff {
    private static final long FIRST_NANOS = Duration.ofMillis(200).toNanos();

    private final long longest;
    private final RandomGenerator random;
    private long range = FIRST_NANOS;

    public Backoff(Duration longest, RandomGenerator random) {
        this.longest = longest.toNanos();
        this.random = random;
    }

    public Duration next() {
        long upper = Math.min(range, longest);
        range = 2 * upper;
        return Duration.ofNanos(random.nextLong(upper / 4, upper + 1));
    }

    public void reset() {
        range = FIRST_NANOS;
    }
}
