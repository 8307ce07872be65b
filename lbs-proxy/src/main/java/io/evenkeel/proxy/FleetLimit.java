package io.evenkeel.proxy;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.OverLimitException;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.memory.MemoryBudget;
import io.evenkeel.api.memory.MemoryCosts;
import io.evenkeel.db.Changes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;

/**
 * Keeps the fleet within this process's heap, by refusing new endpoints. One that is in a table is never refused.
 *
 * <p>It counts every table, and the newcomers that it has admitted and no table shows yet. A worker counts as if it owned
 * every service, which it does when the others are gone. The monitor guards the newcomers, and reports of known endpoints
 * do not take it.
 */
public final class FleetLimit {
    /** A newcomer that is silent for this long has expired at its owner, or was never on its service's list. */
    static final Duration NEWCOMER_TIME = Duration.ofMinutes(2);

    /** A worker that is still full says so again with each batch that it takes. */
    static final Duration WORKER_FULL_TIME = Duration.ofSeconds(15);

    private final MemoryBudget budget;
    private final long serviceBytes;
    private final long endpointBytes;
    private final LongSupplier clock;

    private final Map<String, CountedTable> tables = new ConcurrentHashMap<>();
    private final Map<String, Newcomers> newcomers = new HashMap<>();
    private long nextExpiry;
    private volatile long workerFullUntil;

    private record CountedTable(List<Address> addresses, long bytes) {
        boolean has(Address address) {
            return Collections.binarySearch(addresses, address) >= 0;
        }
    }

    private record Newcomer(long bytes, long heardAt) {}

    /** {@code serviceBytes} is 0 if the service had a table when the first of them came. */
    private record Newcomers(long serviceBytes, Map<Address, Newcomer> endpoints) {
        long bytes() {
            return serviceBytes
                    + endpoints.values().stream().mapToLong(Newcomer::bytes).sum();
        }
    }

    /** {@code clock} gives monotonic nanoseconds. */
    public FleetLimit(MemoryBudget budget, boolean isWorker, LongSupplier clock) {
        this.budget = budget;
        this.clock = clock;
        serviceBytes = isWorker ? MemoryCosts.OWNED_SERVICE : MemoryCosts.PROXIED_SERVICE;
        endpointBytes = isWorker ? MemoryCosts.OWNED_ENDPOINT : MemoryCosts.PROXIED_ENDPOINT;
        nextExpiry = clock.getAsLong();
        workerFullUntil = nextExpiry;
    }

    public synchronized void apply(Changes<RoutingTable> changes) {
        changes.removed().forEach(this::forget);
        changes.put().forEach((service, stored) -> {
            CountedTable table = count(stored.value());
            CountedTable before = tables.put(service, table);
            budget.take(table.bytes() - (before == null ? 0 : before.bytes()) - settle(service, table));
        });
        expire();
    }

    /** Admits all of the reports or, with an {@link OverLimitException}, none. */
    public void admit(List<Report> reports) {
        List<Report> unknown =
                reports.stream().filter(report -> !isInTable(report)).toList();
        if (unknown.isEmpty()) {
            return;
        }
        if (clock.getAsLong() - workerFullUntil < 0) {
            throw refusal(unknown.get(0), "a worker's heap is full; remove unused services, or raise its -Xmx");
        }
        if (!tryAdmit(unknown)) {
            throw refusal(unknown.get(0), budget.toString());
        }
    }

    /** For reports that a proxy has accepted already. Returns them, less those of newcomers for which there is no room. */
    List<Report> admitEach(List<Report> reports) {
        List<Report> admitted = new ArrayList<>(reports.size());
        for (Report report : reports) {
            if (isInTable(report) || tryAdmit(List.of(report))) {
                admitted.add(report);
            }
        }
        return admitted;
    }

    /** Throws an {@link OverLimitException} if these settings would add more services and listed endpoints than fit. */
    public void requireRoomFor(Collection<ServiceConfig> settings) {
        long growth = 0;
        for (ServiceConfig config : settings) {
            CountedTable table = tables.get(config.service());
            growth += table == null ? serviceBytes : 0;
            if (config.discovery() instanceof ServiceConfig.Discovery.Fixed fixed) {
                growth += endpointBytes
                        * (fixed.endpoints().size()
                                - (table == null ? 0 : table.addresses().size()));
            }
        }
        if (growth > 0) {
            if (!budget.tryTake(growth)) {
                throw new OverLimitException(
                        "there is no room for the services and endpoints that this adds: " + budget);
            }
            budget.give(growth);
        }
    }

    /** Whether a new service might be refused. */
    boolean isFull() {
        return !budget.hasRoomFor(serviceBytes + 2 * endpointBytes);
    }

    /** A worker may have a smaller heap than this process, and only a proxy can tell a reporter. */
    public void onWorkerFull() {
        workerFullUntil = clock.getAsLong() + WORKER_FULL_TIME.toNanos();
    }

    private boolean isInTable(Report report) {
        CountedTable table = tables.get(report.service());
        return table != null && table.has(report.address());
    }

    private synchronized boolean tryAdmit(List<Report> reports) {
        expire();
        long now = clock.getAsLong();
        Map<String, Newcomers> added = new HashMap<>();
        for (Report report : reports) {
            Newcomers admitted = newcomers.get(report.service());
            Newcomer known = admitted == null ? null : admitted.endpoints().get(report.address());
            if (admitted != null && known != null) {
                admitted.endpoints().put(report.address(), new Newcomer(known.bytes(), now));
            } else if (!isInTable(report)) {
                long first = admitted == null && !tables.containsKey(report.service()) ? serviceBytes : 0;
                added.computeIfAbsent(report.service(), service -> new Newcomers(first, new HashMap<>()))
                        .endpoints()
                        .put(report.address(), new Newcomer(bytesOf(report.hostname(), report.zone()), now));
            }
        }
        if (!added.isEmpty()
                && !budget.tryTake(
                        added.values().stream().mapToLong(Newcomers::bytes).sum())) {
            return false;
        }
        added.forEach((service, more) -> newcomers.merge(service, more, (earlier, later) -> {
            earlier.endpoints().putAll(later.endpoints());
            return earlier;
        }));
        return true;
    }

    /** Stops counting as newcomers what the table now has, and returns their bytes. */
    private long settle(String service, CountedTable table) {
        Newcomers before = newcomers.remove(service);
        if (before == null) {
            return 0;
        }
        long bytes = before.bytes();
        before.endpoints().keySet().removeIf(table::has);
        Newcomers after = new Newcomers(0, before.endpoints());
        if (!after.endpoints().isEmpty()) {
            newcomers.put(service, after);
        }
        return bytes - after.bytes();
    }

    private void expire() {
        long now = clock.getAsLong();
        if (now - nextExpiry < 0) {
            return;
        }
        nextExpiry = now + NEWCOMER_TIME.toNanos() / 10;
        newcomers.values().removeIf(service -> {
            long before = service.bytes();
            service.endpoints().values().removeIf(newcomer -> now - newcomer.heardAt() > NEWCOMER_TIME.toNanos());
            budget.give(before - (service.endpoints().isEmpty() ? 0 : service.bytes()));
            return service.endpoints().isEmpty();
        });
    }

    private void forget(String service) {
        CountedTable table = tables.remove(service);
        if (table != null) {
            budget.give(table.bytes());
        }
    }

    private CountedTable count(RoutingTable table) {
        long bytes = serviceBytes;
        // A deploy must go through even at the limit, so the first few that leave make room for their successors.
        int uncounted = 1 + table.endpoints().size() / 10;
        for (Endpoint endpoint : table.endpoints()) {
            if (endpoint.saidGoodbye() && uncounted-- > 0) {
                continue;
            }
            bytes += bytesOf(endpoint.hostname(), endpoint.zone());
            for (Map.Entry<String, String> label : endpoint.labels().entrySet()) {
                bytes += MemoryCosts.ENDPOINT_LABEL + textBytes(label.getKey(), label.getValue());
            }
        }
        bytes += MemoryCosts.PROXIED_ENDPOINT
                * Iterables.size(Iterables.concat(table.remote().values()));
        return new CountedTable(Lists.transform(table.endpoints(), Endpoint::address), bytes);
    }

    private long bytesOf(String hostname, String zone) {
        return endpointBytes + textBytes(hostname, zone);
    }

    private static long textBytes(String one, String other) {
        return MemoryCosts.ENDPOINT_CHARACTER * (one.length() + other.length());
    }

    private static OverLimitException refusal(Report first, String reason) {
        return new OverLimitException("there is no room for new endpoints, such as " + first.address() + " of "
                + first.service() + ": " + reason);
    }
}
