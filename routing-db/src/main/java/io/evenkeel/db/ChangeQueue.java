package io.evenkeel.db;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * Passes a watch's changes to a listener that may be slow, so that it holds up no other listener of that watch. A second
 * watch would do too, but would fetch, decode and keep every value again. Batches of one store merge while they wait.
 */
public final class ChangeQueue<T> implements Consumer<Changes<T>> {
    private final Executor thread;
    private final Consumer<Changes<T>> listener;
    /** Guarded by the queue's monitor, which is never held while the listener runs. Their collections are our own. */
    private final Deque<Changes<T>> waiting = new ArrayDeque<>();

    /** @param thread has exactly one */
    public ChangeQueue(Executor thread, Consumer<Changes<T>> listener) {
        this.thread = thread;
        this.listener = listener;
    }

    /** Does not block. */
    @Override
    public synchronized void accept(Changes<T> next) {
        boolean merges = !waiting.isEmpty() && waiting.getLast().identity().equals(next.identity());
        Changes<T> batch = merges
                ? waiting.removeLast()
                : new Changes<>(next.identity(), 0, new HashMap<>(), new HashSet<>(), new HashMap<>());
        for (String name : next.names()) {
            batch.put().remove(name);
            batch.removed().remove(name);
            batch.unreadable().remove(name);
        }
        batch.put().putAll(next.put());
        batch.removed().addAll(next.removed());
        batch.unreadable().putAll(next.unreadable());
        waiting.addLast(
                new Changes<>(next.identity(), next.revision(), batch.put(), batch.removed(), batch.unreadable()));
        if (!merges) {
            thread.execute(() -> Watch.deliver("a queue of changes", listener, take()));
        }
    }

    private synchronized Changes<T> take() {
        return waiting.removeFirst();
    }
}
