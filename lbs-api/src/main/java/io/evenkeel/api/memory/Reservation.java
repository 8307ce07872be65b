package io.evenkeel.api.memory;

import io.evenkeel.api.memory.MemoryBudget.Share;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What one request or stream has taken from a budget. A listener makes it {@link #current} for the handler, and code that is
 * about to allocate in proportion to its input grows it first. Safe for many threads.
 */
public final class Reservation implements AutoCloseable {
    private static final ThreadLocal<@Nullable Reservation> CURRENT = new ThreadLocal<>();
    private static final Reservation UNCOUNTED = new Reservation(null);

    private final @Nullable MemoryBudget budget;
    private long bytes;
    private int running;
    private boolean closed;

    private Reservation(@Nullable MemoryBudget budget) {
        this.budget = budget;
    }

    public static Reservation in(MemoryBudget budget) {
        return new Reservation(budget);
    }

    /** That of the request which this thread is handling. Outside one, as in a command or a watch, nothing is counted. */
    public static Reservation current() {
        Reservation current = CURRENT.get();
        return current == null ? UNCOUNTED : current;
    }

    /**
     * Takes more, or throws {@link NoRoomException}. That ends the request, so all that it has is given back in the same
     * step: of many that grow at once, one is sure to finish.
     */
    public void grow(long more) {
        if (budget != null) {
            grow(budget, more);
        }
    }

    private synchronized void grow(MemoryBudget from, long more) {
        long wanted = bytes + more;
        long ceiling = wanted > from.share().small ? from.limit() / 8 * 7 : from.limit();
        if (!closed && from.takeWithin(more, ceiling)) {
            bytes = wanted;
            return;
        }
        boolean tooLarge = wanted > ceiling;
        String reason = tooLarge
                ? "this request needs " + MemoryBudget.format(wanted) + " or more, and this process's heap has "
                        + MemoryBudget.format(ceiling) + " for it; ask or send less at a time, or raise -Xmx"
                : from.toString();
        if (!closed) {
            from.refuse(reason);
        }
        settleAt(0);
        throw new NoRoomException(reason, !tooLarge && from.share() == Share.REQUESTS);
    }

    public synchronized long bytes() {
        return bytes;
    }

    public void shrink(long less) {
        if (budget != null) {
            synchronized (this) {
                settleAt(Math.max(0, bytes - less));
            }
        }
    }

    /** Holds exactly this much from now on, room or not. */
    public synchronized void settleAt(long total) {
        if (budget != null && !closed && total != bytes) {
            budget.take(total - bytes);
            bytes = total;
        }
    }

    /** Does the work with this as the {@link #current} one. If it is closed meanwhile, it is counted until the work ends. */
    public <T extends @Nullable Object> T during(Supplier<T> work) {
        Reservation outer = CURRENT.get();
        CURRENT.set(this);
        countRunning(1);
        try {
            return work.get();
        } finally {
            CURRENT.set(outer);
            countRunning(-1);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        countRunning(0);
    }

    private synchronized void countRunning(int change) {
        running += change;
        if (budget != null && closed && running == 0) {
            budget.give(bytes);
            bytes = 0;
        }
    }
}
