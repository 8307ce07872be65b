package io.evenkeel.core.worker;

import io.evenkeel.api.Spread;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A service's health as of its owner's last round. Its size does not depend on the service's.
 *
 * @param holding why that round left the weights alone, in words; null if it did not
 * @param frozen whether that is trouble (silence, or a failing strategy), and not just a lack of traffic
 * @param oldestReport the greatest age of a load report among the endpoints in rotation
 * @param suspects null from a worker of 0.1.0, which looks for none
 * @param tableDelay how long a new routing table has been waiting to be stored; zero if none is
 * @param writeTrouble why the last attempt to store it failed
 */
public record Vitals(
        @Nullable Spread spread,
        @Nullable String holding,
        boolean frozen,
        long skippedRounds,
        @Nullable Duration oldestReport,
        @Nullable Double crossZoneShare,
        int inRotation,
        int silent,
        @Nullable Suspects suspects,
        Duration tableDelay,
        @Nullable String writeTrouble) {}
