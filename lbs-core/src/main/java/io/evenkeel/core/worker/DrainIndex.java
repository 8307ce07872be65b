package io.evenkeel.core.worker;

import io.evenkeel.api.Address;
import io.evenkeel.db.Changes;
import io.evenkeel.db.Condition;
import io.evenkeel.db.ConditionFailedException;
import io.evenkeel.db.store.StoreUnavailableException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Every service's drains, as the watch has told them. Only an operator lifts one: a wipe or damage does not. */
final class DrainIndex {
    private static final Logger LOG = LoggerFactory.getLogger(DrainIndex.class);

    /** The owner goes first, since another worker may have missed the latest change. */
    private static final Duration RESTORE_DELAY = Duration.ofSeconds(2);

    private final WorkerContext context;
    private final WorkerMeters meters;

    // Guarded by this, which is never held during a write.
    private final Map<String, StoredDrains> byService = new HashMap<>();
    private String identity = "";

    DrainIndex(WorkerContext context, WorkerMeters meters) {
        this.context = context;
        this.meters = meters;
    }

    /** Returns the services that it may have changed. */
    synchronized Set<String> apply(Changes<Set<Address>> changes) {
        boolean newStore = !changes.identity().equals(identity);
        identity = changes.identity();
        if (newStore) {
            byService.replaceAll((service, old) -> new StoredDrains(old.addresses(), 0, true));
            restoreLater(List.copyOf(byService.keySet()));
        } else {
            changes.removed().forEach(service -> byService.put(service, new StoredDrains(Set.of(), 0, false)));
        }
        changes.put()
                .forEach((service, stored) ->
                        byService.put(service, new StoredDrains(stored.value(), stored.revision(), false)));
        changes.unreadable().forEach((service, problem) -> {
            Set<Address> last = of(service).addresses();
            // What a later release wrote is left alone: a write that expects no value fails on it.
            byService.put(
                    service,
                    problem.newer()
                            ? new StoredDrains(last, 0, false)
                            : new StoredDrains(last, problem.revision(), true));
        });
        return newStore ? Set.copyOf(byService.keySet()) : changes.names();
    }

    synchronized StoredDrains of(String service) {
        return byService.getOrDefault(service, StoredDrains.ABSENT);
    }

    private void restoreLater(List<String> services) {
        if (!services.isEmpty()) {
            Runnable restore = () -> context.writes().execute(() -> restore(services));
            var unused = context.rounds().schedule(restore, RESTORE_DELAY.toNanos(), TimeUnit.NANOSECONDS);
        }
    }

    /** Writes back what no owner has: the owner may have started after the wipe, or the service may have no table. */
    private void restore(List<String> services) {
        for (String service : services) {
            StoredDrains known = of(service);
            Set<Address> addresses = known.addresses();
            if (known.lost() && addresses != null && !addresses.isEmpty()) {
                try {
                    context.drains().put(service, addresses, Condition.ABSENT);
                    meters.drainsRestored(service, addresses.size());
                } catch (ConditionFailedException e) {
                    LOG.debug("{}: the watch has yet to show its drains", service, e);
                } catch (StoreUnavailableException e) {
                    restoreLater(services);
                    return;
                }
            }
        }
    }
}
