package io.evenkeel.core.xds;

import com.google.common.collect.Sets;
import io.envoyproxy.envoy.config.core.v3.Node;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RaisedWeight;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.control.routing.Selector;
import io.evenkeel.db.Changes;
import io.evenkeel.db.UnreadableValues;
import io.evenkeel.db.store.StoreUnavailableException;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.pcollections.HashTreePMap;
import org.pcollections.PMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Serves the routing DB's tables over xDS. It is fed by a watch and reads nothing else, so with the store down it goes on
 * serving what it last saw.
 */
public final class XdsServer {
    private static final Logger LOG = LoggerFactory.getLogger(XdsServer.class);

    /** The node metadata by which another datacenter's worker says which datacenter it means to ask. */
    public static final String PEER_KEY = "evenkeel.peer_of";

    /** How long services get to register in a store that is new to us: two default reporting periods. */
    static final Duration NEW_STORE_GRACE = Duration.ofSeconds(10);

    /** For a table of the last store, from the latest that came back. Its owner may be unable to write for a while. */
    static final Duration REFILL_PATIENCE = Duration.ofMinutes(10);

    static final Duration REWIND_CHECK_PERIOD = Duration.ofSeconds(5);

    private final XdsContext context;
    private final LongSupplier storeRevision;
    private final int maxStreams;
    private final Counter expiredSqueezes;

    /** Tables of the previous store that this one has not replaced yet. They are served meanwhile. */
    private final Set<String> carriedOver = new HashSet<>();

    private final UnreadableValues unreadable = new UnreadableValues();
    private long refills;

    /**
     * Serves nothing until the first {@link #apply}.
     *
     * @param storeRevision asks the store for its present revision; may block
     * @param pushThread is asked on the thread that opens a stream, for the one of a few executors that is to send it changes.
     *     The connection's own event loop is the fastest.
     */
    public XdsServer(
            String datacenter,
            LongSupplier storeRevision,
            int maxStreams,
            Supplier<Executor> pushThread,
            Scheduler scheduler,
            MeterRegistry meters) {
        this.context = new XdsContext(datacenter, pushThread, scheduler, meters);
        this.storeRevision = storeRevision;
        this.maxStreams = maxStreams;
        expiredSqueezes = meters.counter("evenkeel.squeezes.expired");
        scheduler.after(REWIND_CHECK_PERIOD, this::checkForRewind);
    }

    /** Builds one resource of each type. The first takes about a second, to load Envoy's descriptors; no client should wait for that. */
    public static void warmUp() {
        RoutingTable table = new RoutingTable(
                "warm-up", ClientSettings.DEFAULTS, List.of(Endpoint.active(Address.parse("192.0.2.1:80"), 1)));
        ServiceResources resources = new ServiceResources(table, new XdsVersion("", 0), "");
        ClientNode client = ClientNode.of(Node.getDefaultInstance(), true, false, "");
        for (ResourceType type : ResourceType.values()) {
            if (type != ResourceType.SECRET) {
                var unused = resources.get(type, table.service(), client);
            }
        }
    }

    public List<ServerServiceDefinition> services() {
        return Stream.concat(
                        new DiscoveryServices(context, maxStreams).all().stream(),
                        Stream.of(new ClientStatusService(context).bindService()))
                .toList();
    }

    public ServedTables tables() {
        return new ServedTables(context.catalog());
    }

    public ConnectedClients connectedClients() {
        return new ConnectedClients(context, (peer, service) -> false);
    }

    /** The shards that clients have asked for since the last call, and that have an endpoint. Call it every few seconds. */
    public Set<Selector> requestedShards() {
        return context.shards().take(context.catalog());
    }

    public synchronized void apply(Changes<RoutingTable> changes) {
        Catalog previous = context.catalog();
        String identity = XdsStream.TEXTS.intern(changes.identity());
        PMap<String, ServiceResources> services = previous == null ? HashTreePMap.empty() : previous.services();
        Map<String, ServiceResources> put = new HashMap<>();
        boolean newStore = previous == null || !previous.version().identity().equals(identity);
        if (newStore) {
            carriedOver.addAll(services.keySet());
            services.forEach((name, service) -> put.put(name, service.at(new XdsVersion(identity, 0))));
        }
        if (newStore) {
            context.scheduler().after(NEW_STORE_GRACE, () -> endGrace(identity));
        }
        if (newStore || changes.put().keySet().stream().anyMatch(carriedOver::contains)) {
            long refill = ++refills;
            context.scheduler().after(REFILL_PATIENCE, () -> dropCarriedOver(refill));
        }
        Set<String> removed = Set.copyOf(Sets.difference(changes.removed(), carriedOver));
        Set<String> reshaped = new HashSet<>(removed);
        changes.put().forEach((name, stored) -> {
            ServiceResources before = services.get(name);
            ServiceResources next = new ServiceResources(
                    stored.value(),
                    new XdsVersion(identity, stored.revision()),
                    context.datacenter(),
                    raise(stored.value(), before, newStore),
                    before);
            put.put(name, next);
            if (before == null || before.differsInSettings(next)) {
                reshaped.add(name);
            }
            carriedOver.remove(name);
        });
        // For a table that cannot be read, the last one stands.
        carriedOver.removeAll(changes.unreadable().keySet());
        PMap<String, ServiceResources> known = services.minusAll(removed).plusAll(put);
        unreadable.apply(changes);
        Set<String> unknown = Set.copyOf(Sets.filter(unreadable.all(), name -> !known.containsKey(name)));
        boolean inGracePeriod = newStore || Objects.requireNonNull(previous).inGracePeriod();
        context.publish(
                new Catalog(new XdsVersion(identity, changes.revision()), inGracePeriod, known, unknown),
                Set.copyOf(Sets.difference(changes.put().keySet(), reshaped)),
                reshaped);
    }

    /**
     * Starts the deadline of a table's raised weight, and returns whether that is in force. One in a store's first batch, or
     * in saved tables, may be of any age, so it waits for its renewal.
     */
    private boolean raise(RoutingTable table, @Nullable ServiceResources before, boolean newStore) {
        RaisedWeight raised = table.raised().orElse(null);
        if (raised == null || raised.factor() == 1 || newStore) {
            return false;
        }
        if (before != null && before.raisedWeight().equals(table.raised())) {
            return before.isRaised();
        }
        String service = table.service();
        context.scheduler().after(raised.lasts(), () -> lower(service, raised));
        return true;
    }

    private synchronized void lower(String name, RaisedWeight expired) {
        Catalog catalog = Objects.requireNonNull(context.catalog());
        ServiceResources service = catalog.services().get(name);
        if (service != null && service.isRaised() && service.raisedWeight().equals(Optional.of(expired))) {
            LOG.warn(
                    "{}: the squeeze test of {} was not renewed, so it has its usual weight again",
                    name,
                    expired.address());
            expiredSqueezes.increment();
            context.publish(
                    new Catalog(
                            catalog.version(),
                            catalog.inGracePeriod(),
                            catalog.services().plus(name, service.lowered()),
                            catalog.unknown()),
                    Set.of(name),
                    Set.of());
        }
    }

    private synchronized void endGrace(String identity) {
        Catalog catalog = Objects.requireNonNull(context.catalog());
        if (catalog.isOf(identity)) {
            context.publish(
                    new Catalog(catalog.version(), false, catalog.services(), catalog.unknown()), Set.of(), Set.of());
        }
    }

    private synchronized void dropCarriedOver(long refill) {
        if (refill == refills && !carriedOver.isEmpty()) {
            Catalog catalog = Objects.requireNonNull(context.catalog());
            Set<String> gone = Set.copyOf(carriedOver);
            carriedOver.clear();
            context.publish(
                    new Catalog(catalog.version(), false, catalog.services().minusAll(gone), catalog.unknown()),
                    Set.of(),
                    gone);
        }
    }

    /**
     * A client can be ahead of the store itself, if that was restored from a snapshot, and would then wait for ever. Only
     * the store can tell this from a worker that lags.
     */
    private void checkForRewind() {
        // Listed before asking: a client that comes later may rightly be ahead of the answer.
        List<XdsStream> waiting = context.waiting();
        try {
            if (!waiting.isEmpty()) {
                long revision = storeRevision.getAsLong();
                waiting.forEach(stream -> stream.rewind(revision));
            }
        } catch (StoreUnavailableException e) {
            LOG.debug(
                    "{} clients are ahead of this worker, and keep their tables until the store is back",
                    waiting.size(),
                    e);
        } finally {
            context.scheduler().after(REWIND_CHECK_PERIOD, this::checkForRewind);
        }
    }

    /** For each open stream, the way to end it. A graceful shutdown of the listener would wait on them for ever. */
    public List<Runnable> streamEnds() {
        Status stopping = Status.UNAVAILABLE.withDescription("this worker is stopping");
        return context.streams().stream()
                .<Runnable>map(stream -> () -> stream.end(stopping))
                .toList();
    }
}
