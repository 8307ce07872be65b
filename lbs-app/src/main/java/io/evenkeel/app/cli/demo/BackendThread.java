package io.evenkeel.app.cli.demo;

import java.io.Closeable;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The one thread on which every backend handles its calls. A machine's cores differ in speed, by design or by what else
 * runs on them, so with a thread each the backends would differ by where the kernel last put them.
 */
final class BackendThread implements Closeable {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    // Calls that are still queued at the close report their failure to this executor, after it has ended.
    private final ExecutorService thread = new ThreadPoolExecutor(
            1, 1, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), new ThreadPoolExecutor.DiscardPolicy());

    /** Adds each task's CPU time to the account. The kernel counts it, and leaves out time spent waiting for a core. */
    Executor countingCpuIn(AtomicLong nanos) {
        return task -> thread.execute(() -> {
            long before = THREADS.getCurrentThreadCpuTime();
            task.run();
            nanos.addAndGet(THREADS.getCurrentThreadCpuTime() - before);
        });
    }

    @Override
    public void close() {
        thread.shutdown();
    }
}
