package io.evenkeel.core.capacity;

import com.google.common.collect.Comparators;
import io.evenkeel.control.capacity.CapacityEstimator;
import io.evenkeel.control.checkpoint.LearnedCapacity;
import io.evenkeel.proto.v1.capacity.CapacityStatus;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Stands between one service's loop, which alone touches the estimator, and the threads that read its figures or store what it
 * has learned. Its monitor is taken after the loop's, and is never held during I/O. Times are monotonic nanoseconds.
 */
public final class ServiceCapacity {
    /** Figures are withdrawn when rounds have stopped for so many intervals, and at least so long. */
    private static final int STALE_INTERVALS = 3;

    private static final Duration LEAST_STALE = Duration.ofSeconds(10);

    private static final CapacityStatus NO_ROUND = unknown("its owner has only just begun");
    private static final CapacityStatus STALE = unknown("its rounds have stopped; `evenkeel status` says why");

    /** What earlier owners saw may be a far higher peak. */
    private static final CapacityStatus UNREAD = unknown("its owner has yet to read what was learned before");

    private final CapacityMeters meters;
    private final InstantSource wallClock;
    private final SaveSchedule schedule;
    private @Nullable CapacityEstimator last;
    private CapacityStatus status = NO_ROUND;
    private long staleAt;
    private boolean read;
    private boolean closed;
    private @Nullable LearnedCapacity toRestore;
    private @Nullable LearnedCapacity toStore;

    ServiceCapacity(CapacityMeters meters, InstantSource wallClock, long now) {
        this.meters = meters;
        this.wallClock = wallClock;
        schedule = new SaveSchedule(now);
    }

    static CapacityStatus unknown(String reason) {
        return CapacityStatus.newBuilder().setReason(reason).build();
    }

    /** Call after the estimator has observed a round. A new one, as of a loop that started again, goes on from the last. */
    public void round(CapacityEstimator estimator, Duration interval, long now) {
        CapacityStatus next = catchUp(estimator, now) ? estimator.status(now) : UNREAD;
        synchronized (this) {
            show(next);
            staleAt = now
                    + Comparators.max(interval.multipliedBy(STALE_INTERVALS), LEAST_STALE)
                            .toNanos();
            if (schedule.isDue(next, now)) {
                schedule.saved(next, now);
                toStore = estimator.snapshot(now).toBuilder()
                        .setTakenAt(wallClock.millis())
                        .build();
            }
        }
    }

    /** Unlike the others, {@code machines_saved} may be set while {@code endpoints_needed} is not. */
    public synchronized CapacityStatus status() {
        return status;
    }

    /** With no figure that is only a first estimate. */
    synchronized CapacityStatus settledStatus() {
        if (status.hasEndpointsNeeded()) {
            return status;
        }
        CapacityStatus.Builder settled = status.toBuilder().clearMachinesSaved();
        settled.getShardsBuilderList().forEach(CapacityStatus.Builder::clearMachinesSaved);
        return settled.build();
    }

    synchronized void expire(long now) {
        if (last != null && now - staleAt > 0) {
            show(STALE);
        }
    }

    /** Takes what the store holds, if it holds anything. What waited to be written lacks that, and is made again. */
    synchronized void onRead(@Nullable LearnedCapacity stored) {
        read = true;
        if (stored != null) {
            toRestore = stored;
            toStore = null;
        }
    }

    synchronized @Nullable LearnedCapacity toStore() {
        return toStore;
    }

    synchronized void onStored(LearnedCapacity state) {
        toStore = Objects.equals(state, toStore) ? null : toStore;
    }

    synchronized void close() {
        show(STALE);
        closed = true;
    }

    /** Returns whether the estimator now has all that was learned before. */
    private synchronized boolean catchUp(CapacityEstimator estimator, long now) {
        if (last != null && !last.equals(estimator)) {
            estimator.restore(last.snapshot(now), now);
        }
        if (last == null) {
            staleAt = now + LEAST_STALE.toNanos();
        }
        last = estimator;
        if (toRestore != null) {
            // Another worker's clock may be ahead.
            long age = Math.max(0, wallClock.millis() - toRestore.getTakenAt());
            estimator.restore(toRestore, now - Duration.ofMillis(age).toNanos());
            toRestore = null;
        }
        return read;
    }

    private void show(CapacityStatus next) {
        if (!closed) {
            status = next;
            meters.show(settledStatus());
        }
    }
}
