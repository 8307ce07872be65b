package io.evenkeel.core.worker;

import com.google.protobuf.ByteString;
import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Listed;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.control.Balancer;
import io.evenkeel.control.Round;
import io.evenkeel.sources.LoadSource.LoadSubscription;
import io.evenkeel.sources.SourceSubscription;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The table that a service should have. It joins the {@link Balancer} to what feeds it from outside: the sources, operators'
 * drains and other datacenters. Guarded by its loop's monitor.
 */
final class TableBuilder implements AutoCloseable {
    private final WorkerContext context;
    private final Consumer<Runnable> inLoop;
    private final List<LoadSubscription> loadSubscriptions;
    private final Map<String, SourceSubscription> peerSubscriptions = new HashMap<>();
    private final Map<String, List<Endpoint>> remote = new HashMap<>();

    private Balancer balancer;
    private ServiceConfig config;
    private @Nullable List<SourceSubscription> endpointSubscriptions;
    private List<Listed> listed = List.of();
    private Set<Address> drained = Set.of();
    /** The balancer's own table, to which {@link #join} adds. */
    private @Nullable RoutingTable local;

    private @Nullable RoutingTable table;
    /** Something beside the balancer's own table has changed. */
    private boolean needsRebuild;

    /**
     * Call {@link #configure} next.
     *
     * @param inLoop runs a change under the loop's monitor, and then has the loop look at this builder
     */
    TableBuilder(ServiceInputs inputs, @Nullable RoutingTable last, WorkerContext context, Consumer<Runnable> inLoop) {
        this.context = context;
        this.inLoop = inLoop;
        config = inputs.config(last != null && last.optedIn());
        balancer = new Balancer(config, context.strategies(), last, now());
        loadSubscriptions = context.loadSources().stream()
                .map(source -> source.subscribe(inputs.service(), this::measure))
                .toList();
        local = last;
        table = last;
        if (last != null) {
            remote.putAll(last.remote());

            // The balancer learns who drained these, so that an undrain made while nobody was the owner still counts.
            drained = last.drained();
            balancer.drain(drained);
        }
    }

    void configure(ServiceInputs inputs) {
        ServiceConfig before = config;
        boolean wasOptedIn = isOptedIn();
        config = inputs.config(inputs.optIn().orElse(wasOptedIn));
        needsRebuild |= isOptedIn() != wasOptedIn
                || !inputs.drained().equals(drained)
                || (table != null && !config.clients().equals(table.clients()));
        drained = inputs.drained();
        balancer.drain(drained);
        balancer.shards(inputs.shards());
        balancer.configure(config, now());
        // A file that only drops its list is a move to reports, which may not have begun yet.
        if (before.hasList() && !config.hasList() && (wasOptedIn || inputs.file() == null)) {
            // Opting out removes a service. A file leaves the defaults behind, and its endpoints get time to report.
            balancer.endList(now() + (wasOptedIn ? 0 : config.expireAfter().toNanos()));
        }
        if (endpointSubscriptions == null || !config.discovery().equals(before.discovery())) {
            followEndpoints();
        }
        followPeers();
        updateLoadSources(config.hasList() ? listed : List.of());
    }

    /** For reports, and to read. Its settings and rounds go through this builder. */
    Balancer balancer() {
        return balancer;
    }

    ServiceConfig config() {
        return config;
    }

    Duration untilDue(long now) {
        return needsRebuild ? Duration.ZERO : balancer.untilDue(now);
    }

    @SuppressWarnings("ReferenceEquality") // The balancer returns the same object until its table changes.
    Round round(long now) {
        Round round = balancer.round(now);
        if (needsRebuild || (round.table() != null && round.table() != local)) {
            local = round.table() == null ? local : round.table();
            RoutingTable next = join();
            table = next == null || next.equals(table) ? table : next;
        }
        needsRebuild = false;
        return round;
    }

    /** Null while no endpoint is known anywhere. It is the same object until there is something to write. */
    @Nullable
    RoutingTable table() {
        return table;
    }

    boolean isOptedIn() {
        return config.discovery() instanceof ServiceConfig.Discovery.OptedIn;
    }

    boolean resume(ByteString checkpoint) {
        Optional<Balancer> resumed = Balancer.resume(config, context.strategies(), local, checkpoint, now());
        balancer = resumed.orElse(balancer);
        return resumed.isPresent();
    }

    @Override
    public void close() {
        closeEndpointSubscriptions();
        peerSubscriptions.values().forEach(SourceSubscription::close);
        loadSubscriptions.forEach(SourceSubscription::close);
    }

    /** Adds what the balancer does not know to its table. */
    private @Nullable RoutingTable join() {
        if (table == null && local == null && remote.values().stream().allMatch(List::isEmpty)) {
            return null;
        }
        return new RoutingTable(
                config.service(),
                config.clients(),
                local == null ? List.of() : local.endpoints(),
                local == null ? Map.of() : local.spill(),
                remote,
                drained,
                isOptedIn());
    }

    private void measure(Measurement measurement) {
        inLoop.accept(() -> balancer.measure(measurement, now()));
    }

    private void list(List<Listed> found) {
        balancer.list(found, now());
        updateLoadSources(found);
    }

    private void updateLoadSources(List<Listed> endpoints) {
        listed = endpoints;
        loadSubscriptions.forEach(subscription -> subscription.update(config, endpoints));
    }

    private void followEndpoints() {
        closeEndpointSubscriptions();
        List<Endpoint> published = table == null ? List.of() : table.endpoints();
        endpointSubscriptions = context.endpointSources().stream()
                .map(source -> subscribe(
                        listener -> source.follow(config.service(), config.discovery(), published, listener),
                        this::list))
                .toList();
    }

    private void closeEndpointSubscriptions() {
        if (endpointSubscriptions != null) {
            endpointSubscriptions.forEach(SourceSubscription::close);
        }
    }

    private void followPeers() {
        Set<String> wanted =
                new HashSet<>(config.clients().splitFrom(context.datacenter()).keySet());
        wanted.remove(context.datacenter());
        needsRebuild |= remote.keySet().retainAll(wanted);
        peerSubscriptions.forEach((datacenter, subscription) -> {
            if (!wanted.contains(datacenter)) {
                subscription.close();
            }
        });
        peerSubscriptions.keySet().retainAll(wanted);
        wanted.forEach(datacenter -> peerSubscriptions.computeIfAbsent(datacenter, this::followPeer));
    }

    private SourceSubscription followPeer(String datacenter) {
        return subscribe(
                listener -> context.peers().follow(datacenter, config.service(), listener),
                (List<Endpoint> endpoints) -> needsRebuild |= !endpoints.equals(remote.put(datacenter, endpoints)));
    }

    /** A source may speak on any thread, and once more after it is closed. The listener runs in the loop, and never late. */
    private <T> SourceSubscription subscribe(Function<Consumer<T>, SourceSubscription> source, Consumer<T> listener) {
        AtomicBoolean open = new AtomicBoolean(true);
        SourceSubscription subscription = source.apply(update -> inLoop.accept(() -> {
            if (open.get()) {
                listener.accept(update);
            }
        }));
        return () -> {
            open.set(false);
            subscription.close();
        };
    }

    private long now() {
        return context.clock().getAsLong();
    }
}
