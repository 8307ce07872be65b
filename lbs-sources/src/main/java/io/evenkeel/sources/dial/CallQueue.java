package io.evenkeel.sources.dial;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;

/**
 * Starts calls in order, a few each time that the I/O thread has dealt with what was ready. A worker that is short of CPU then
 * calls less often, where it would otherwise start every call and see all of them time out. A limit on open calls would do that
 * too, but endpoints that hang would fill it. Only {@code thread} uses it, and each endpoint may have one call waiting.
 */
public final class CallQueue {
    /** On a crowded machine a turn is mostly two threads waking up, which must not set the pace. */
    static final int EACH_TURN = 16;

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
        running = !waiting.isEmpty();
        if (running) {
            try {
                for (int left = Math.min(EACH_TURN, waiting.size()); left > 0; left--) {
                    waiting.remove().run();
                }
            } finally {
                io.execute(() -> thread.execute(this::next));
            }
        }
    }
}
