package io.evenkeel.core.capacity;

import io.evenkeel.control.checkpoint.LearnedCapacity;
import io.evenkeel.db.Condition;
import io.evenkeel.db.ConditionFailedException;
import io.evenkeel.db.Folder;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.Stored;
import io.evenkeel.db.UnreadableValueException;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.proto.v1.capacity.CapacityByService;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The capacity of each service that one worker owns. Safe for many threads, of which one calls {@link #sync}. */
public final class Capacities {
    public static final Duration PERIOD = Duration.ofMillis(500);

    private static final Logger LOG = LoggerFactory.getLogger(Capacities.class);
    private static final int SERVICES_PER_SYNC = 250;

    /** A service, and what {@link #sync} knows of its stored value. */
    private static final class Owned {
        final ServiceCapacity capacity;

        /** Negative while the value is to be read. */
        long revision = -1;

        boolean ofLaterRelease;

        Owned(ServiceCapacity capacity) {
            this.capacity = capacity;
        }
    }

    private final Folder<LearnedCapacity> folder;
    private final LongSupplier clock;
    private final InstantSource wallClock;
    private final MeterRegistry registry;
    private final Counter written;
    private final Counter failed;
    private final Map<String, Owned> owned = new ConcurrentHashMap<>();

    public Capacities(RoutingDb db, LongSupplier clock, InstantSource wallClock, MeterRegistry registry) {
        folder = CapacityCodec.in(db);
        this.clock = clock;
        this.wallClock = wallClock;
        this.registry = registry;
        written = registry.counter("evenkeel.capacity.writes", "outcome", "written");
        failed = registry.counter("evenkeel.capacity.writes", "outcome", "failed");
    }

    /** Does not block. The service must not be open already. */
    public ServiceCapacity open(String service) {
        ServiceCapacity capacity =
                new ServiceCapacity(new CapacityMeters(registry, service), wallClock, clock.getAsLong());
        owned.put(service, new Owned(capacity));
        return capacity;
    }

    /** Withdraws its metrics at once. */
    public void close(String service) {
        Optional.ofNullable(owned.remove(service)).ifPresent(gone -> gone.capacity.close());
    }

    /** Of one service, or for the empty name of all, without their shards. It waits for no round. */
    public CapacityByService statuses(String service) {
        CapacityByService.Builder answer = CapacityByService.newBuilder();
        if (service.isEmpty()) {
            owned.forEach((name, one) -> answer.putServices(
                    name, one.capacity.settledStatus().toBuilder().clearShards().build()));
        } else {
            Optional.ofNullable(owned.get(service))
                    .ifPresent(one -> answer.putServices(service, one.capacity.settledStatus()));
        }
        return answer.build();
    }

    /** Withdraws the figures of services whose rounds have stopped. Run it every {@link #PERIOD}, apart from {@link #sync}. */
    public void expire() {
        long now = clock.getAsLong();
        owned.values().forEach(one -> one.capacity.expire(now));
    }

    /** Reads what earlier owners learned, and writes what is due. Run it every {@link #PERIOD}. Blocks. */
    public void sync() {
        int left = SERVICES_PER_SYNC;
        try {
            for (Map.Entry<String, Owned> entry : owned.entrySet()) {
                if (entry.getValue().revision < 0 && left-- > 0) {
                    read(entry.getKey(), entry.getValue());
                }
            }
            for (Map.Entry<String, Owned> entry : owned.entrySet()) {
                LearnedCapacity state = entry.getValue().capacity.toStore();
                if (state != null && mayWrite(entry.getValue()) && left-- > 0) {
                    write(entry.getKey(), entry.getValue(), state);
                }
            }
        } catch (StoreUnavailableException e) {
            failed.increment();
            LOG.debug("What was learned of capacity waits for the routing DB", e);
        }
    }

    /** Deletes what was learned of services that are gone, whoever removed them. Blocks. */
    public void sweep(Predicate<String> isGone) {
        try {
            folder.names().stream().filter(isGone).forEach(this::delete);
        } catch (StoreUnavailableException e) {
            LOG.debug("Cannot sweep what was learned of capacity", e);
        }
    }

    private boolean mayWrite(Owned one) {
        return one.revision >= 0 && !one.ofLaterRelease && !folder.isShortOfSpace();
    }

    private void read(String service, Owned one) {
        try {
            Optional<Stored<LearnedCapacity>> stored = folder.get(service);
            one.revision = stored.map(Stored::revision).orElse(0L);
            one.capacity.onRead(stored.map(Stored::value).orElse(null));
        } catch (UnreadableValueException e) {
            LOG.warn("{}: what was learned of its capacity cannot be read, so it is learned again", service);
            one.revision = e.revision();
            one.ofLaterRelease = e.newer();
            one.capacity.onRead(null);
        }
    }

    private void write(String service, Owned one, LearnedCapacity state) {
        try {
            one.revision = folder.put(service, state, Condition.atRevision(one.revision));
            one.capacity.onStored(state);
            written.increment();
        } catch (ConditionFailedException e) {
            LOG.debug("{}: its last owner stored more of its capacity", service, e);
            one.revision = -1;
        }
    }

    private void delete(String service) {
        try {
            folder.delete(service, Condition.NONE);
        } catch (UnreadableValueException e) {
            LOG.debug("Left a capacity that cannot be read", e);
        }
    }
}
