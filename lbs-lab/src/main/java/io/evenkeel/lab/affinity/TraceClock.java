package io.evenkeel.lab.affinity;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The trace's time, in seconds. It runs faster than real time, and stands still while a request is on its way to a server or the
 * host stalls. So a busy host makes the race longer, and adds nothing to its times. Safe for several threads.
 */
final class TraceClock {
    private static final long LONGEST_TICK = Duration.ofMillis(10).toNanos();

    /** A request of the trace, on its way to the fleet that has this name. */
    record Delivery(String fleet, int request) {}

    private final double speedup;
    private final Set<Delivery> onTheWay = ConcurrentHashMap.newKeySet();
    private long tickedAt = System.nanoTime();
    private volatile double now;

    TraceClock(double speedup) {
        this.speedup = speedup;
    }

    double now() {
        return now;
    }

    /** Moves on, to this time at most. Only one thread may. */
    void tick(double limit) {
        long elapsed = Math.min(System.nanoTime() - tickedAt, LONGEST_TICK);
        tickedAt = System.nanoTime();
        now = onTheWay.isEmpty() ? Math.min(limit, now + elapsed / 1e9 * speedup) : now;
    }

    void sent(Delivery delivery) {
        onTheWay.add(delivery);
    }

    void ended(Delivery delivery) {
        onTheWay.remove(delivery);
    }
}
