package io.evenkeel.core.worker;

import com.google.protobuf.ByteString;
import io.evenkeel.api.Address;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.OwnerNotes;
import io.evenkeel.api.RaisedWeight;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.ServiceConfig.Discovery;
import io.evenkeel.api.Shares;
import io.evenkeel.api.SourceStatus;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.control.Balancer;
import io.evenkeel.control.Round;
import io.evenkeel.core.datacenter.ServiceOverflow;
import io.evenkeel.sources.EndpointSource.ListListener;
import io.evenkeel.sources.HealthSource.HealthSubscription;
import io.evenkeel.sources.LoadSource.LoadSubscription;
import io.evenkeel.sources.SourceSubscription;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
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
    private final ServiceDrains drains;
    private final OptInSettings optInSettings;
    private final List<LoadSubscription> loadSubscriptions;
    private final HealthSubscription health;
    private final ServiceOverflow overflow;
    private final Map<String, SourceSubscription> peerSubscriptions = new HashMap<>();
    private final Map<String, List<Endpoint>> remote = new HashMap<>();

    private Balancer balancer;

    /** Sources of endpoints read it on their own threads. */
    private volatile ServiceConfig config;

    private @Nullable List<SourceSubscription> endpointSubscriptions;
    private List<DiscoveredEndpoint> listed = List.of();
    private Set<Address> unhealthy;
    private ServiceInputs inputs;
    private @Nullable MissingFile missingFile;

    /** What listed the table's endpoints. It outlasts that list until the endpoints have gone with it. */
    private String listSource;

    private boolean hasFile;
    private boolean hadClients;
    private Optional<RaisedWeight> raised = Optional.empty();

    /** Its file or its opt-in has gone, and no endpoint has outlasted that. */
    private boolean withdrawn;
    /** The balancer's own table, to which {@link #join} adds. */
    private @Nullable RoutingTable local;

    private @Nullable RoutingTable table;
    /** Something beside the balancer's own table has changed. */
    private boolean needsRebuild;

    /** Only the weights of another datacenter have changed, and the store had no room to spare for that. */
    private boolean remoteReweighted;

    /**
     * Call {@link #configure} next.
     *
     * @param inLoop runs a change under the loop's monitor, and then has the loop look at this builder
     */
    TableBuilder(
            ServiceInputs inputs,
            @Nullable RoutingTable last,
            WorkerContext context,
            WorkerMeters meters,
            Consumer<Runnable> inLoop) {
        this.context = context;
        this.inLoop = inLoop;
        this.inputs = inputs;
        OwnerNotes notes = last == null ? OwnerNotes.NONE : last.notes();
        listSource = notes.listSource();
        hasFile = notes.hasFile();
        hadClients = notes.hadClients();
        if (last != null && hasFile && inputs.file() == null) {
            missingFile = new MissingFile(last, context.storeHasHadFiles(), now());
            meters.fileMissing();
        }
        optInSettings = new OptInSettings(inputs.service(), notes.optInSettings());
        optInSettings.follow(inputs);
        drains = new ServiceDrains(inputs.service(), last, context, meters, inLoop);
        config = (missingFile == null ? inputs : inputs.withFile(missingFile.standIn()))
                .config(last != null && last.optedIn(), optInSettings.config());
        balancer = new Balancer(config, context.strategies(), last, now());
        loadSubscriptions = context.loadSources().stream()
                .map(source -> source.subscribe(inputs.service(), this::measure))
                .toList();
        health = context.health().subscribe(inputs.service(), last, () -> inLoop.accept(this::followHealth));
        unhealthy = notes.unhealthy();
        overflow = new ServiceOverflow(
                inputs.service(), context.datacenter(), last, balancer, context.peers(), inLoop::accept);
        local = last;
        table = last;
        if (last != null) {
            remote.putAll(last.remote());

            // The balancer learns who drained these, so that an undrain made while nobody was the owner still counts.
            balancer.drain(last.drained());
            balancer.unhealthy(unhealthy);
        }
    }

    void configure(ServiceInputs next) {
        configure(next, now());
    }

    private void configure(ServiceInputs next, long now) {
        inputs = next;
        missingFile = next.file() == null ? missingFile : null;
        ServiceInputs given = missingFile == null ? next : next.withFile(missingFile.standIn());
        ServiceConfig before = config;
        boolean wasOptedIn = isOptedIn();
        optInSettings.follow(next);
        config = given.config(next.optIn().orElse(wasOptedIn), optInSettings.config());
        withdrawn |= (hasFile && given.file() == null) || (wasOptedIn && !isOptedIn());
        hasFile = given.file() != null;
        drains.follow(next.drains(), rows());
        balancer.drain(drains.addresses());
        balancer.shards(next.shards());
        balancer.configure(config, now);
        boolean lostList = before.hasList() || (!listSource.isEmpty() && !balancer.isListEnding());
        // A file that only drops its list is a move to reports, which may not have begun yet.
        if (lostList && !config.hasList() && (wasOptedIn || !hasFile)) {
            // Opting out removes a service. After a file, endpoints get time to report, unless they have just had it.
            boolean atOnce = wasOptedIn || before.discovery() instanceof Discovery.Unknown;
            balancer.endList(now + (atOnce ? 0 : config.expireAfter().toNanos()));
            withdrawn = true;
        }
        if (endpointSubscriptions == null || !config.discovery().equals(before.discovery())) {
            followEndpoints();
        }
        followPeers();
        overflow.configure(config.clients());
        updateSources(config.hasList() ? listed : List.of());
        noteChanges();
    }

    /** For reports, and to read. Its settings and rounds go through this builder. */
    Balancer balancer() {
        return balancer;
    }

    ServiceOverflow overflow() {
        return overflow;
    }

    ServiceConfig config() {
        return config;
    }

    Duration untilDue(long now) {
        return needsRebuild ? Duration.ZERO : balancer.untilDue(now);
    }

    @SuppressWarnings("ReferenceEquality") // The balancer returns the same object until its table changes.
    Round round(long now) {
        if (missingFile != null && missingFile.isPurged(now)) {
            missingFile = null;
            configure(inputs, now);
        }
        boolean hold = context.tables().isShortOfSpace();
        balancer.hold(
                hold
                        ? "the routing DB is short of space"
                        : raised.map(test -> "a squeeze test of " + test.address() + " is running, or has just ended")
                                .orElse(null));
        balancer.capacity().hold(raised.isPresent());
        Round round = balancer.round(now);
        overflow.round(balancer, round.outcome() != Round.Outcome.REFRESHED, remote, now);
        needsRebuild |= remoteReweighted && !hold;
        remoteReweighted &= hold;
        if (!config.hasList() && !balancer.isListEnding()) {
            listSource = "";
            withdrawn &= round.table() == null || round.table().endpoints().isEmpty();
        }
        noteChanges();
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

    /** Whether a file or an opt-in says that the service exists. If not, it does only because endpoints have reported. */
    boolean isDeclared() {
        return hasFile || isOptedIn();
    }

    /** Whether it was declared, and no endpoint is left of that. */
    boolean isWithdrawn() {
        return withdrawn && !isDeclared() && rows().isEmpty();
    }

    /** While one is present, the balancer learns nothing. */
    void raise(Optional<RaisedWeight> next) {
        raised = next;
        noteChanges();
    }

    boolean hadClients() {
        return hadClients;
    }

    void sawClients() {
        hadClients = true;
        noteChanges();
    }

    /** What each source of load that the service uses says of its work. */
    List<SourceStatus> sources() {
        return loadSubscriptions.stream()
                .flatMap(source -> source.status().stream())
                .toList();
    }

    /** What is wrong with whatever feeds the balancer. */
    List<Trouble> troubles() {
        List<Trouble> troubles = new ArrayList<>(optInSettings.troubles());
        Objects.requireNonNullElse(endpointSubscriptions, List.<SourceSubscription>of())
                .forEach(source -> troubles.addAll(source.troubles()));
        loadSubscriptions.forEach(source -> troubles.addAll(source.troubles()));
        troubles.addAll(health.troubles());
        return troubles;
    }

    /** Call before the table is deleted. */
    void retire() {
        drains.endThoseOfPods();
    }

    private boolean isOptedIn() {
        return config.discovery() instanceof Discovery.OptedIn;
    }

    private List<Endpoint> rows() {
        return table == null ? List.of() : table.endpoints();
    }

    private OwnerNotes notes() {
        return new OwnerNotes(hasFile, listSource, hadClients, drains.instances(), unhealthy, optInSettings.stored());
    }

    private void noteChanges() {
        needsRebuild |= table != null
                && !(table.optedIn() == isOptedIn()
                        && table.clients().equals(balancer.clients())
                        && table.drained().equals(drains.addresses())
                        && table.raised().equals(raised)
                        && table.shares().overflow().equals(overflow.shares())
                        && table.notes().equals(notes()));
    }

    boolean resume(ByteString checkpoint) {
        Optional<Balancer> resumed = Balancer.resume(config, context.strategies(), local, checkpoint, now());
        balancer = resumed.orElse(balancer);
        return resumed.isPresent();
    }

    @Override
    public void close() {
        drains.close();
        closeEndpointSubscriptions();
        peerSubscriptions.values().forEach(SourceSubscription::close);
        loadSubscriptions.forEach(SourceSubscription::close);
        health.close();
    }

    /** Adds what the balancer does not know to its table. */
    private @Nullable RoutingTable join() {
        if (table == null && local == null && remote.values().stream().allMatch(List::isEmpty)) {
            return null;
        }
        return new RoutingTable(
                config.service(),
                balancer.clients(),
                local == null ? List.of() : local.endpoints(),
                local == null ? Map.of() : local.spill(),
                remote,
                drains.addresses(),
                isOptedIn(),
                (local == null ? Shares.NONE : local.shares()).withOverflow(overflow.shares()),
                notes(),
                raised);
    }

    private void measure(Measurement measurement) {
        inLoop.accept(() -> balancer.measure(measurement, now()));
    }

    private void list(List<DiscoveredEndpoint> found) {
        listSource = config.discovery().source();
        drains.listed(found);
        balancer.list(found, now());
        updateSources(found);
        noteChanges();
    }

    private void updateSources(List<DiscoveredEndpoint> endpoints) {
        listed = endpoints;
        loadSubscriptions.forEach(subscription -> subscription.update(config, endpoints));
        health.update(config, endpoints);
        followHealth();
    }

    private void followHealth() {
        unhealthy = health.unhealthy();
        balancer.unhealthy(unhealthy);
        noteChanges();
    }

    private void followEndpoints() {
        closeEndpointSubscriptions();
        endpointSubscriptions = context.endpointSources().stream()
                .map(source -> subscribe(
                        whileOpen -> source.follow(config.service(), config.discovery(), rows(), listener(whileOpen))))
                .toList();
    }

    private ListListener listener(Executor whileOpen) {
        return new ListListener() {
            @Override
            public void listed(List<DiscoveredEndpoint> endpoints) {
                whileOpen.execute(() -> list(endpoints));
            }

            /** One that never listed these endpoints may be a slip in the file, which must not empty a service. */
            @Override
            public void missing() {
                whileOpen.execute(() -> {
                    if (listSource.equals(config.discovery().source())) {
                        list(List.of());
                    }
                });
            }

            @Override
            public void deleted(Address address, int instance) {
                whileOpen.execute(() -> drains.deleted(address, instance));
            }

            @Override
            public boolean needsLabels() {
                return config.clients().split().isPresent();
            }
        };
    }

    private void closeEndpointSubscriptions() {
        if (endpointSubscriptions != null) {
            endpointSubscriptions.forEach(SourceSubscription::close);
        }
    }

    private void followPeers() {
        Set<String> wanted =
                new HashSet<>(config.clients().percentFrom(context.datacenter()).keySet());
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
        return subscribe(whileOpen -> context.peers()
                .follow(
                        datacenter,
                        config.service(),
                        endpoints -> whileOpen.execute(() -> setRemote(datacenter, endpoints))));
    }

    private void setRemote(String datacenter, List<Endpoint> endpoints) {
        List<Endpoint> before = remote.put(datacenter, endpoints);
        if (before != null
                && context.tables().isShortOfSpace()
                && inRotation(before).equals(inRotation(endpoints))) {
            remoteReweighted |= !endpoints.equals(before);
        } else {
            needsRebuild |= !endpoints.equals(before);
        }
    }

    private static List<Address> inRotation(List<Endpoint> endpoints) {
        return endpoints.stream()
                .filter(endpoint -> endpoint.weight() > 0)
                .map(Endpoint::address)
                .toList();
    }

    /**
     * A source may speak on any thread, and once more after it is closed. What it hands to the executor runs in the loop, and
     * never late.
     */
    private SourceSubscription subscribe(Function<Executor, SourceSubscription> source) {
        AtomicBoolean open = new AtomicBoolean(true);
        SourceSubscription subscription = source.apply(update -> inLoop.accept(() -> {
            if (open.get()) {
                update.run();
            }
        }));
        return new SourceSubscription() {
            @Override
            public List<Trouble> troubles() {
                return subscription.troubles();
            }

            @Override
            public void close() {
                open.set(false);
                subscription.close();
            }
        };
    }

    private long now() {
        return context.clock().getAsLong();
    }
}
