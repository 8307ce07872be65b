package io.evenkeel.core.capacity;

import io.evenkeel.proto.v1.capacity.CapacityStatus;
import java.time.Duration;

/** Says when what has been learned of a service is worth a write. Times are monotonic nanoseconds. Not thread-safe. */
final class SaveSchedule {
    /** News is written this often at most, after a burst. That is a sixtieth of what weights may cost the store. */
    static final Duration PERIOD = Duration.ofMinutes(5);

    static final int BURST = 20;

    /** So that one climb to a peak does not use up the burst. */
    static final Duration LEAST_GAP = Duration.ofSeconds(2);

    /** With no news, the peaks still age and the fits still sharpen. */
    static final Duration REFRESH = Duration.ofHours(1);

    /** By what part a figure must move to be news. */
    private static final double NEWS = 0.04;

    private CapacityStatus saved = CapacityStatus.getDefaultInstance();
    private long savedAt;

    /** When the writes so far would have been allowed at one each period. */
    private long paidUntil;

    SaveSchedule(long now) {
        savedAt = now - LEAST_GAP.toNanos();
        paidUntil = now;
    }

    boolean isDue(CapacityStatus status, long now) {
        if (now - savedAt < LEAST_GAP.toNanos() || paidUntil - now >= BURST * PERIOD.toNanos()) {
            return false;
        }
        // The first rounds set no peak, and what was written then would lack it.
        return status.getPeakWindowSeconds() > 0 && (now - savedAt >= REFRESH.toNanos() || isNews(status));
    }

    void saved(CapacityStatus status, long now) {
        saved = status;
        savedAt = now;
        paidUntil = now + Math.max(0, paidUntil - now) + PERIOD.toNanos();
    }

    private boolean isNews(CapacityStatus next) {
        return next.getPeakRps() > (1 + NEWS) * saved.getPeakRps()
                || next.getLimit().getRps() != saved.getLimit().getRps()
                || next.getLimit().getLoad() != saved.getLimit().getLoad()
                || (next.hasEndpointsNeeded()
                        && (next.hasUpkeep() != saved.hasUpkeep()
                                || differ(next.getEndpointsNeeded(), saved.getEndpointsNeeded())
                                || differ(perEndpoint(next), perEndpoint(saved))));
    }

    private static double perEndpoint(CapacityStatus status) {
        return status.getCapacityRps() / Math.max(1, status.getEndpoints());
    }

    private static boolean differ(double one, double other) {
        return Math.abs(one - other) > NEWS * other;
    }
}
