package io.evenkeel.transport.process;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Owns a process's threads and other resources, and closes them in the reverse of the order they came in. */
public final class Lifetime implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Lifetime.class);

    private final Deque<AutoCloseable> owned = new ArrayDeque<>();
    private boolean closed;

    /** What comes after the end is closed at once. */
    public synchronized <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        if (closed) {
            close();
        }
        return resource;
    }

    /** Its queue is unbounded, so each user must bound its own tasks. After the end, tasks are dropped. */
    public ScheduledExecutorService scheduler(String name, int threads) {
        ScheduledThreadPoolExecutor pool =
                new ScheduledThreadPoolExecutor(threads, named(name), new ThreadPoolExecutor.DiscardPolicy());
        pool.setRemoveOnCancelPolicy(true);
        own(pool::shutdownNow);
        return pool;
    }

    /** Refuses a task when {@code queue} others are waiting. */
    public Executor bounded(String name, int threads, int queue) {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                threads, threads, 1, TimeUnit.MINUTES, new ArrayBlockingQueue<>(queue), named(name));
        pool.allowCoreThreadTimeOut(true);
        own(pool::shutdownNow);
        return pool;
    }

    /** Runs the task on a thread of its own, again and again. A run that fails is logged, and is not the last. */
    public void repeat(String name, Duration period, Runnable task) {
        Runnable logged = () -> {
            try {
                task.run();
            } catch (RuntimeException e) {
                LOG.error("The task {} failed, and will run again", name, e);
            }
        };
        var unused = scheduler(name, 1)
                .scheduleWithFixedDelay(logged, period.toNanos(), period.toNanos(), TimeUnit.NANOSECONDS);
    }

    /**
     * From now until it has ended, SIGTERM or Ctrl-C ends this lifetime and then the process. The exit status is 0: the
     * JVM would report the signal, which supervisors take for a failure.
     */
    public synchronized void endOnSignal() {
        Runtime runtime = Runtime.getRuntime();
        Thread hook = new Thread(
                () -> {
                    close();
                    runtime.halt(0);
                },
                "shutdown");
        runtime.addShutdownHook(hook);
        owned.addLast(() -> {
            try {
                runtime.removeShutdownHook(hook);
            } catch (IllegalStateException e) {
                // The signal has come, and the hook is running.
            }
        });
    }

    @Override
    public synchronized void close() {
        closed = true;
        while (!owned.isEmpty()) {
            try {
                owned.pop().close();
            } catch (Exception e) {
                LOG.warn("Something did not stop cleanly", e);
            }
        }
    }

    private static ThreadFactory named(String name) {
        return new ThreadFactoryBuilder()
                .setNameFormat(name + "-%d")
                .setDaemon(true)
                .build();
    }
}
