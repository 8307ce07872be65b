package io.evenkeel.sources.dial;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;

/**
 * Starts calls in order, each once the I/O thread has dealt with what was ready before it. A worker that is short of CPU then
 * calls less often, where it would otherwise start every call and see all of them time out. A limit on open calls would do that
 * too, but endpoints that hang would fill it. Only {@code thread} uses it, and each endpoint may have one call waiting.
 */
public final class CallQueue {
    private final Executor io;
    private final Executor thread;
    private final Queue<Runnable> waiting = new ArrayDeque<>();
    private boolean running;

    public CallQueue(Executor io, Executor thread) {
        this.io = io;
        this.thread = thread;
    }

    public void add(Runnable start) {
        waiting.add(start);
        if (!running) {
            next();
        }
    }

    private void next() {
        Runnable start = waiting.poll();
        running = start != null;
        if (start != null) {
            try {
                start.run();
            } finally {
                io.execute(() -> thread.execute(this::next));
            }
        }
    }
}
