package io.evenkeel.core.worker;

import com.google.common.collect.Sets;
import io.evenkeel.api.Address;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.db.Condition;
import io.evenkeel.db.ConditionFailedException;
import io.evenkeel.db.store.StoreUnavailableException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The drains in force in one service. Operators set and lift them in the store. The owner writes there for two reasons: to
 * put back what the store has lost, and to end the drain of a pod that is gone. Such a drain holds until the watch shows it
 * lifted, so the table never gets ahead of the store. Each write names the revision that it replaces, so it never undoes an
 * operator's.
 *
 * <p>Guarded by its loop's monitor.
 */
final class ServiceDrains implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ServiceDrains.class);
    private static final Duration RETRY = Duration.ofMillis(500);

    private final String service;
    private final WorkerContext context;
    private final WorkerMeters meters;
    private final Consumer<Runnable> inLoop;

    /** Which pod each drain is of, where that is known. */
    private final Map<Address, Integer> instances = new HashMap<>();

    private final Set<Address> ended = new HashSet<>();
    private Set<Address> addresses = Set.of();
    private StoredDrains stored = StoredDrains.ABSENT;

    /** Whether a write over {@link #stored} is under way or done, so that only the watch can call for another. */
    private boolean attempted;

    private boolean closed;

    ServiceDrains(
            String service,
            @Nullable RoutingTable last,
            WorkerContext context,
            WorkerMeters meters,
            Consumer<Runnable> inLoop) {
        this.service = service;
        this.context = context;
        this.meters = meters;
        this.inLoop = inLoop;
        if (last != null) {
            addresses = last.drained();
            instances.putAll(last.notes().drainedInstances());
        }
    }

    Set<Address> addresses() {
        return addresses;
    }

    Map<Address, Integer> instances() {
        return instances;
    }

    /** {@code shown} are the table's rows, from which an operator chose. */
    void follow(StoredDrains next, List<Endpoint> shown) {
        attempted &= next.equals(stored);
        stored = next;
        Set<Address> before = addresses;
        addresses = Objects.requireNonNullElse(next.addresses(), before);
        instances.keySet().retainAll(addresses);
        ended.retainAll(addresses);
        Set<Address> added = Set.copyOf(Sets.difference(addresses, before));
        if (!added.isEmpty()) {
            shown.stream()
                    .filter(row -> added.contains(row.address()))
                    .forEach(row -> found(row.address(), row.instance()));
        }
        flush();
    }

    void listed(List<DiscoveredEndpoint> list) {
        list.stream()
                .filter(listed -> addresses.contains(listed.address()))
                .forEach(listed -> found(listed.address(), listed.fingerprint()));
        flush();
    }

    void deleted(Address address, int instance) {
        if (Objects.equals(instances.get(address), instance)) {
            ended.add(address);
            flush();
        }
    }

    /** The service is going, and with it the knowledge of which pods were drained. */
    void endThoseOfPods() {
        ended.addAll(instances.keySet());
        flush();
    }

    @Override
    public void close() {
        closed = true;
    }

    private void found(Address address, int instance) {
        if (instance != 0 && instances.computeIfAbsent(address, first -> instance) != instance) {
            ended.add(address);
        }
    }

    private void flush() {
        boolean restores = stored.lost() && (!addresses.isEmpty() || stored.revision() != 0);
        if (closed || attempted || (!restores && ended.isEmpty())) {
            return;
        }
        attempted = true;
        StoredDrains replaced = stored;
        Set<Address> lifted = Set.copyOf(ended);
        Set<Address> kept = Set.copyOf(Sets.difference(addresses, lifted));
        context.writes().execute(() -> write(replaced, kept, lifted));
    }

    /** Blocks, and runs outside the monitor. */
    private void write(StoredDrains replaced, Set<Address> kept, Set<Address> lifted) {
        try {
            context.drains().put(service, kept, Condition.atRevision(replaced.revision()));
        } catch (ConditionFailedException e) {
            LOG.debug("{}: the watch has yet to show its drains", service, e);
            return;
        } catch (StoreUnavailableException e) {
            var unused =
                    context.rounds().schedule(() -> inLoop.accept(this::retry), RETRY.toNanos(), TimeUnit.NANOSECONDS);
            return;
        }
        if (replaced.lost()) {
            meters.drainsRestored(service, kept.size());
        }
        lifted.forEach(address -> LOG.info("{}: the drain of {} has ended with its pod", service, address));
        // If an operator drains the address again before the watch shows this, that is of the next pod.
        inLoop.accept(() -> {
            ended.removeAll(lifted);
            instances.keySet().removeAll(lifted);
        });
    }

    private void retry() {
        attempted = false;
        flush();
    }
}
