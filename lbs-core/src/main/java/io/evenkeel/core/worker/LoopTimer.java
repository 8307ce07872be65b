package io.evenkeel.core.worker;

import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One pending run of a task. It only ever moves earlier, so that each batch of reports does not cost a trip through the
 * scheduler; a task that is run early sets it again. Not thread-safe.
 */
final class LoopTimer {
    private final WorkerContext context;
    private final Runnable task;
    private @Nullable Future<?> pending;
    private long at;

    LoopTimer(WorkerContext context, Runnable task) {
        this.context = context;
        this.task = task;
    }

    void runWithin(Duration wait) {
        long wanted = context.clock().getAsLong() + wait.toNanos();
        if (pending == null || wanted - at < 0) {
            cancel();
            at = wanted;
            pending = context.rounds().schedule(task, wait.toNanos(), TimeUnit.NANOSECONDS);
        }
    }

    /** The nanoseconds by which this time is past the one that was last asked for. */
    long lateness(long now) {
        return Math.max(0, now - at);
    }

    /** The task may still run once, if it had already begun. */
    void cancel() {
        if (pending != null) {
            pending.cancel(false);
            pending = null;
        }
    }
}
