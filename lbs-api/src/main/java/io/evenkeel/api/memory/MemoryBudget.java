package io.evenkeel.api.memory;

import com.google.common.util.concurrent.RateLimiter;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One share of memory, and a count of the bytes that are taken from it. Safe for many threads. */
public final class MemoryBudget {
    private static final Logger LOG = LoggerFactory.getLogger(MemoryBudget.class);

    private static final double NEARLY_FULL = 0.8;

    private final Share share;
    private final LongSupplier limit;
    private final RateLimiter refusalLog = RateLimiter.create(0.1);
    private final RateLimiter nearlyFullLog = RateLimiter.create(1.0 / 600);

    // Written under the monitor. Other budgets read them without it, for their own limits.
    private volatile long used;
    private volatile long refusals;

    /** What a budget is for. */
    public enum Share {
        FLEET("services and endpoints", "remove unused services", 0),
        CLIENTS("connections and subscriptions", "add processes", MemoryCosts.GRPC_CALL),
        REQUESTS("requests under way", "try again shortly", 1 << 20),
        UNSENT("xDS responses that clients have not read", "shrink assignments with subsets", 0);

        private final String contents;
        private final String remedy;

        /** A {@link Reservation} above this is large, and may not have the last eighth. */
        final long small;

        Share(String contents, String remedy, long small) {
            this.contents = contents;
            this.remedy = remedy;
            this.small = small;
        }
    }

    /** {@code limit} must not block. */
    public MemoryBudget(Share share, LongSupplier limit) {
        this.share = share;
        this.limit = limit;
    }

    public Share share() {
        return share;
    }

    public long used() {
        return used;
    }

    public long limit() {
        return limit.getAsLong();
    }

    public long refusals() {
        return refusals;
    }

    public boolean hasRoomFor(long bytes) {
        return used + bytes <= limit();
    }

    /** Requests and responses come and go, so only what stays can be warned of. */
    public boolean isNearlyFull() {
        return (share == Share.FLEET || share == Share.CLIENTS) && used >= NEARLY_FULL * limit();
    }

    /** Takes the bytes if they fit. If not, that is logged and counted as a refusal. */
    public boolean tryTake(long bytes) {
        boolean taken = takeWithin(bytes, limit());
        if (!taken) {
            refuse(toString());
        }
        return taken;
    }

    synchronized boolean takeWithin(long bytes, long ceiling) {
        boolean fits = used + bytes <= ceiling;
        if (fits) {
            take(bytes);
        }
        return fits;
    }

    synchronized void refuse(String reason) {
        refusals++;
        if (refusalLog.tryAcquire()) {
            LOG.warn("Out of room: {}", reason);
        }
    }

    /** Counts what exists already, even past the limit. */
    public synchronized void take(long bytes) {
        used += bytes;
        if (bytes > 0 && isNearlyFull() && nearlyFullLog.tryAcquire()) {
            LOG.warn("Memory is nearly full, and more will be refused: {}", this);
        }
    }

    public synchronized void give(long bytes) {
        used -= bytes;
    }

    /** Its state and the remedy, fit for a refusal. */
    @Override
    public String toString() {
        return share.contents + " take " + format(used) + " of the " + format(limit())
                + " that this process's heap has for them; " + share.remedy + ", or raise -Xmx";
    }

    static String format(long bytes) {
        return bytes < 1 << 20 ? (bytes + 1023) / 1024 + " KiB" : (bytes >> 20) + " MiB";
    }
}
