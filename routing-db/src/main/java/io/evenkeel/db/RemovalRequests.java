package io.evenkeel.db;

import com.google.common.primitives.Longs;
import io.evenkeel.db.store.StoreUnavailableException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Operators' requests to remove a service. Only its owner writes a table, so it deletes that, and then the request. Each
 * value is the revision of the table that the operator saw, and no other is deleted.
 */
public final class RemovalRequests implements Codec<Long> {
    /** In place of a revision: whatever the table holds, unless it was written after the request by an earlier owner. */
    public static final long FORCED = -1;

    /** How long a request's sender waits for it. It outlasts a change of owner. */
    public static final Duration PATIENCE = Duration.ofSeconds(10);

    /** Longer than the patience, so that a request which two sweeps see has no sender any more. */
    public static final Duration SWEEP_PERIOD = Duration.ofSeconds(15);

    private static final Logger LOG = LoggerFactory.getLogger(RemovalRequests.class);

    private RemovalRequests() {}

    public static Folder<Long> in(RoutingDb db) {
        return db.folder("removals", new RemovalRequests());
    }

    /** Withdraws the requests of senders that have died. Run it on one thread, with {@link #SWEEP_PERIOD} between runs. */
    public static Runnable sweeper(Folder<Long> requests) {
        Map<String, Stored<Long>> seen = new HashMap<>();
        return () -> {
            try {
                Map<String, Stored<Long>> before = Map.copyOf(seen);
                seen.clear();
                seen.putAll(requests.list().values());
                seen.forEach((service, request) -> {
                    if (request.equals(before.get(service)) && withdraw(requests, service, request.revision())) {
                        LOG.info("{}: withdrew a request to remove it, which nobody waits for", service);
                    }
                });
            } catch (StoreUnavailableException e) {
                LOG.debug("Cannot sweep the requests to remove services", e);
            }
        };
    }

    /** Returns false if the owner has dealt with it, or another request has replaced it. */
    public static boolean withdraw(Folder<Long> requests, String service, long revision) {
        try {
            requests.delete(service, Condition.atRevision(revision));
            return true;
        } catch (ConditionFailedException e) {
            return false;
        }
    }

    @Override
    public int format() {
        return 1;
    }

    @Override
    public byte[] encode(Long revision) {
        return Longs.toByteArray(revision);
    }

    @Override
    public Long decode(int format, byte[] bytes) {
        return Longs.fromByteArray(bytes);
    }
}
