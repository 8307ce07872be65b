package io.evenkeel.lab.faults;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.lab.harness.Lab;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;

/** Repeats a step until the lab closes. A step that throws fails the test, since a dead witness sees no fault. */
final class Ticker {
    private Ticker() {}

    static void start(Lab lab, String name, Duration pause, Runnable step) {
        ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor(task -> new Thread(task, name));
        Future<?> steps = thread.scheduleWithFixedDelay(step, 0, pause.toNanos(), NANOSECONDS);
        lab.own(() -> {
            boolean failed = !steps.cancel(true);
            thread.shutdown();
            Uninterruptibles.awaitTerminationUninterruptibly(thread);
            if (failed) {
                Futures.getUnchecked(steps);
            }
        });
    }
}
