package io.evenkeel.db.store;

import com.google.common.util.concurrent.Uninterruptibles;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A daemon thread that repeats a step until it is closed. A bug in the step is logged, and does not end the loop. */
public final class Loop implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(Loop.class);
    private static final long PAUSE_AFTER_BUG_MILLIS = 1_000;

    private final Thread thread;
    private volatile boolean closed;

    /** One turn of a loop, with whatever pause should follow it. */
    public interface Step {
        void run() throws InterruptedException;
    }

    public Loop(String name, Step step) {
        thread = new Thread(() -> repeat(step), name);
        thread.setDaemon(true);
        thread.start();
    }

    private void repeat(Step step) {
        try {
            while (!closed) {
                try {
                    step.run();
                } catch (RuntimeException | Error e) {
                    log.error(
                            "{} failed, and will try again",
                            Thread.currentThread().getName(),
                            e);
                    Thread.sleep(PAUSE_AFTER_BUG_MILLIS);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Runs a short task of cleaning up, which an interrupt that is already pending must not cancel. */
    public static void despiteInterrupt(Runnable task) {
        boolean interrupted = Thread.interrupted();
        try {
            task.run();
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Interrupts the step, and waits for it to end unless it is the caller. */
    @Override
    public void close() {
        closed = true;
        thread.interrupt();
        if (!Thread.currentThread().equals(thread)) {
            Uninterruptibles.joinUninterruptibly(thread, Store.TIMEOUT);
        }
    }
}
