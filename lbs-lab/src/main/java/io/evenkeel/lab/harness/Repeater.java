package io.evenkeel.lab.harness;

import java.io.Closeable;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Runs a step again and again on a thread of its own. If a step throws, closing does. */
public final class Repeater implements Closeable {
    private final CountDownLatch closed = new CountDownLatch(1);
    private final CompletableFuture<Void> running;

    public Repeater(String name, Duration pause, Runnable step) {
        running = CompletableFuture.runAsync(() -> repeat(pause, step), task -> new Thread(task, name).start());
    }

    private void repeat(Duration pause, Runnable step) {
        try {
            while (!closed.await(pause.toNanos(), TimeUnit.NANOSECONDS)) {
                step.run();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Lets the step in progress finish. */
    @Override
    public void close() {
        closed.countDown();
        running.join();
    }
}
