package io.evenkeel.lab.harness;

import com.sun.management.OperatingSystemMXBean;
import java.io.Closeable;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Lets test classes start. Some mostly wait, for a lease or a client's timer, and others fill the machine, so no fixed number of
 * them both keeps the cores busy and leaves each its time. A few always run, and a further one starts while CPU is to spare.
 */
final class CpuGate {
    private static final int ALWAYS = 3;
    private static final double BUSY = 0.85;

    /** Long enough for the class that started last to show in the load. */
    private static final Duration WINDOW = Duration.ofSeconds(2);

    private static final OperatingSystemMXBean SYSTEM =
            ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);

    /** Held by the first in line. */
    private final Lock line = new ReentrantLock(/* fair= */ true);

    // Guarded by this.
    private int running;

    /** Waits for a turn, which lasts until the result is closed. */
    Closeable enter() throws InterruptedException {
        line.lock();
        try {
            awaitRoom();
        } finally {
            line.unlock();
        }
        return this::leave;
    }

    private synchronized void awaitRoom() throws InterruptedException {
        // Each reading is of the time since the one before.
        var unused = SYSTEM.getCpuLoad();
        long windowEnd = System.nanoTime() + WINDOW.toNanos();
        while (running >= ALWAYS) {
            long left = windowEnd - System.nanoTime();
            if (left > 0) {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            } else if (SYSTEM.getCpuLoad() < BUSY) {
                break;
            } else {
                windowEnd += WINDOW.toNanos();
            }
        }
        running++;
    }

    private synchronized void leave() {
        running--;
        notifyAll();
    }
}
