package io.evenkeel.proxy;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.hash.Hashing;
import io.evenkeel.api.Address;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.OverLimitException;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.memory.FleetRoom;
import io.evenkeel.api.memory.MemoryBudget;
import io.evenkeel.api.memory.MemoryCosts;
import io.evenkeel.db.Changes;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * Keeps the fleet within this process's heap, by refusing new services and endpoints. One that is in a table is never refused.
 *
 * <p>It counts every table, and the newcomers that it has admitted and no table shows yet. A worker counts as if it owned
 * every service, which it does when the others are gone. The monitor guards the newcomers, and reports of known endpoints
 * do not take it.
 */
public final class FleetLimit implements FleetRoom {
    /** A newcomer that is silent for this long has expired at its owner, or was never on its service's list. */
    static final Duration NEWCOMER_TIME = Duration.ofMinutes(2);

    /** A worker that is still full says so again with each batch that it takes. */
    static final Duration WORKER_FULL_TIME = Duration.ofSeconds(15);

    private final MemoryBudget budget;
    private final long serviceBytes;
    private final long endpointBytes;
    private final LongSupplier clock;

    private final Map<String, CountedTable> tables = new ConcurrentHashMap<>();
    private final Map<String, Map<Address, Newcomer>> newcomers = new HashMap<>();
    private final Set<String> held = new HashSet<>();

    /** The services whose own bytes are taken: those with a table, a newcomer or a hold. */
    private final Set<String> counted = new HashSet<>();

    private long nextExpiry;
    private volatile long workerFullUntil;

    /** Every report is looked up here. Sorted numbers take a cache miss or two, where the table's rows would take twenty. */
    @SuppressWarnings("ArrayRecordComponent")
    private record CountedTable(long[] fingerprints, long bytes) {
        boolean has(Address address) {
            return Arrays.binarySearch(fingerprints, fingerprint(address)) >= 0;
        }

        static long fingerprint(Address address) {
            return Hashing.farmHashFingerprint64()
                            .hashString(address.ip(), US_ASCII)
                            .asLong()
                    + address.port();
        }
    }

    private record Newcomer(long bytes, long heardAt) {}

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
            dropNewcomers(service, (address, newcomer) -> table.has(address));
            budget.take(table.bytes() - (before == null ? 0 : before.bytes()));
        });
        expire();
    }

    /**
     * Passes the reports on, less those of newcomers for which there is no room. If there were any, it then throws an
     * {@link OverLimitException}. So one endpoint too many does not silence the others of its batch.
     */
    public void admit(List<Report> reports, Consumer<List<Report>> next) {
        boolean workerFull = clock.getAsLong() - workerFullUntil < 0;
        Admission.pass(
                reports,
                report -> isInTable(report.service(), report.address()) || (!workerFull && tryAdmit(report)),
                next,
                first -> "there is no room for new endpoints, such as " + first.address() + " of " + first.service()
                        + ": "
                        + (workerFull ? "a worker's heap is full; remove unused services, or raise its -Xmx" : budget));
    }

    /** For reports that a proxy has accepted already. Returns them, less those of newcomers for which there is no room. */
    List<Report> admitEach(List<Report> reports) {
        return reports.stream()
                .filter(report -> isInTable(report.service(), report.address()) || tryAdmit(report))
                .toList();
    }

    @Override
    public List<DiscoveredEndpoint> admitListed(String service, List<DiscoveredEndpoint> endpoints) {
        return endpoints.stream()
                .takeWhile(endpoint -> tryAdmit(
                        service, endpoint.address(), bytesOf(endpoint.hostname(), endpoint.zone(), endpoint.labels())))
                .toList();
    }

    @Override
    public synchronized boolean hold(String service) {
        boolean fits = tryTake(service, 0);
        if (fits) {
            held.add(service);
        }
        return fits;
    }

    @Override
    public synchronized void release(String service) {
        held.remove(service);
        recount(service);
    }

    /** Throws an {@link OverLimitException} if these settings would add more services and listed endpoints than fit. */
    public synchronized void requireRoomFor(Collection<ServiceConfig> settings) {
        long growth = 0;
        for (ServiceConfig config : settings) {
            CountedTable table = tables.get(config.service());
            growth += counted.contains(config.service()) ? 0 : serviceBytes;
            if (config.discovery() instanceof ServiceConfig.Discovery.Fixed fixed) {
                growth +=
                        endpointBytes * (fixed.endpoints().size() - (table == null ? 0 : table.fingerprints().length));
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

    private boolean isInTable(String service, Address address) {
        CountedTable table = tables.get(service);
        return table != null && table.has(address);
    }

    private boolean tryAdmit(Report report) {
        return tryAdmit(report.service(), report.address(), bytesOf(report.hostname(), report.zone(), report.labels()));
    }

    private synchronized boolean tryAdmit(String service, Address address, long bytes) {
        expire();
        if (isInTable(service, address)) {
            return true;
        }
        Newcomer known = newcomers.getOrDefault(service, Map.of()).get(address);
        if (known == null && !tryTake(service, bytes)) {
            return false;
        }
        newcomers
                .computeIfAbsent(service, same -> new HashMap<>())
                .put(address, new Newcomer(known == null ? bytes : known.bytes(), clock.getAsLong()));
        return true;
    }

    /** Takes the service's own bytes too, if it is not counted yet. */
    private boolean tryTake(String service, long bytes) {
        long all = bytes + (counted.contains(service) ? 0 : serviceBytes);
        boolean fits = all == 0 || budget.tryTake(all);
        if (fits) {
            counted.add(service);
        }
        return fits;
    }

    private void recount(String service) {
        if (tables.containsKey(service) || newcomers.containsKey(service) || held.contains(service)) {
            budget.take(counted.add(service) ? serviceBytes : 0);
        } else if (counted.remove(service)) {
            budget.give(serviceBytes);
        }
    }

    private void dropNewcomers(String service, BiPredicate<Address, Newcomer> which) {
        newcomers.computeIfPresent(service, (same, endpoints) -> {
            Map<Address, Newcomer> dropped =
                    Maps.filterEntries(endpoints, entry -> which.test(entry.getKey(), entry.getValue()));
            budget.give(dropped.values().stream().mapToLong(Newcomer::bytes).sum());
            dropped.clear();
            return endpoints.isEmpty() ? null : endpoints;
        });
        recount(service);
    }

    private void expire() {
        long now = clock.getAsLong();
        if (now - nextExpiry >= 0) {
            nextExpiry = now + NEWCOMER_TIME.toNanos() / 10;
            for (String service : List.copyOf(newcomers.keySet())) {
                dropNewcomers(service, (address, newcomer) -> now - newcomer.heardAt() > NEWCOMER_TIME.toNanos());
            }
        }
    }

    private void forget(String service) {
        CountedTable table = tables.remove(service);
        if (table != null) {
            budget.give(table.bytes());
            recount(service);
        }
    }

    private CountedTable count(RoutingTable table) {
        long bytes = 0;
        // A deploy must go through even at the limit, so the first few that leave make room for their successors.
        int uncounted = 1 + table.endpoints().size() / 10;
        for (Endpoint endpoint : table.endpoints()) {
            if (endpoint.saidGoodbye() && uncounted-- > 0) {
                continue;
            }
            bytes += bytesOf(endpoint.hostname(), endpoint.zone(), endpoint.labels());
        }
        bytes += MemoryCosts.PROXIED_ENDPOINT
                * Iterables.size(Iterables.concat(table.remote().values()));
        return new CountedTable(
                table.endpoints().stream()
                        .map(Endpoint::address)
                        .mapToLong(CountedTable::fingerprint)
                        .sorted()
                        .toArray(),
                bytes);
    }

    private long bytesOf(String hostname, String zone, Map<String, String> labels) {
        long bytes = endpointBytes + textBytes(hostname, zone);
        for (Map.Entry<String, String> label : labels.entrySet()) {
            bytes += MemoryCosts.ENDPOINT_LABEL + textBytes(label.getKey(), label.getValue());
        }
        return bytes;
    }

    private static long textBytes(String one, String other) {
        return MemoryCosts.ENDPOINT_CHARACTER * (one.length() + other.length());
    }
}
