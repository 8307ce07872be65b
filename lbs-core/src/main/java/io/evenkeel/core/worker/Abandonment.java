package io.evenkeel.core.worker;

import io.evenkeel.proto.v1.Following;
import java.time.Duration;

/** Decides when a service that exists only because it once reported has gone for good. Not thread-safe. */
final class Abandonment {
    /** Longer than the alert on an empty service takes to fire. */
    static final Duration UNUSED = Duration.ofMinutes(10);

    /** For one that has had clients. It may be this datacenter's workers that are cut off, or an outage that still lasts. */
    static final Duration CUT_OFF = Duration.ofHours(6);

    /** Shorter silences are not worth a question to every worker. */
    private static final Duration QUIET = Duration.ofMinutes(1);

    private long reportedAt;
    private long usedAt;

    Abandonment(long now) {
        reportedAt = now;
        usedAt = now;
    }

    void reported(long now) {
        reportedAt = now;
        usedAt = now;
    }

    boolean isQuiet(long now) {
        return now - reportedAt >= QUIET.toNanos();
    }

    /**
     * Takes what the workers have just said of the service's clients. A client that takes every service may be calling this
     * one, so it keeps any that has somewhere to send a call.
     */
    boolean isAbandoned(Following following, boolean serves, boolean hadClients, long now) {
        boolean used = following != Following.NOBODY && (serves || following != Following.WITH_ALL_SERVICES);
        usedAt = used ? now : usedAt;
        return now - usedAt >= (hadClients ? CUT_OFF : UNUSED).toNanos();
    }
}
