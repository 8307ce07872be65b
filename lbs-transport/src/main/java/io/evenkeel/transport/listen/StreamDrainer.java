package io.evenkeel.transport.listen;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Ends streams one by one at an even pace, so that their clients do not all come back at once. */
record StreamDrainer(Sleeper sleeper) {
    /** Any server copes with ten clients a second, so a few streams do not take the whole period. */
    static final Duration SLOWEST_PACE = Duration.ofMillis(100);

    /** Shorter sleeps are not kept accurately. */
    private static final long STEP_NANOS = 10_000_000;

    interface Sleeper {
        void sleep(long nanos) throws InterruptedException;
    }

    void spread(List<Runnable> ends, Duration period) throws InterruptedException {
        // In no order, so that a fleet's sidecars, which came together, do not leave together.
        List<Runnable> queue = new ArrayList<>(ends);
        Collections.shuffle(queue);
        long gap = Math.min(SLOWEST_PACE.toNanos(), period.toNanos() / Math.max(1, queue.size()));
        long owed = 0;
        for (Runnable end : queue) {
            if (owed >= STEP_NANOS) {
                sleeper.sleep(owed);
                owed = 0;
            }
            end.run();
            owed += gap;
        }
    }
}
