package io.evenkeel.app.server;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.util.concurrent.MoreExecutors;
import io.evenkeel.api.Address;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Owner;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.control.routing.Selector;
import io.evenkeel.core.capacity.Capacities;
import io.evenkeel.core.datacenter.PeerDatacenters;
import io.evenkeel.core.dns.Askers;
import io.evenkeel.core.dns.DnsServer;
import io.evenkeel.core.dns.DnsZone;
import io.evenkeel.core.shards.RequestedShards;
import io.evenkeel.core.shards.ShardIndex;
import io.evenkeel.core.shards.ShardRecorder;
import io.evenkeel.core.squeeze.SqueezeRequests;
import io.evenkeel.core.status.DatacenterLoadService;
import io.evenkeel.core.status.FollowerPoll;
import io.evenkeel.core.status.StatusClient;
import io.evenkeel.core.status.StatusService;
import io.evenkeel.core.trouble.ServiceLogs;
import io.evenkeel.core.worker.Worker;
import io.evenkeel.core.worker.WorkerContext;
import io.evenkeel.core.xds.XdsServer;
import io.evenkeel.db.ChangeQueue;
import io.evenkeel.db.Changes;
import io.evenkeel.db.Drains;
import io.evenkeel.db.Folder;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.Ownership;
import io.evenkeel.db.RemovalRequests;
import io.evenkeel.db.config.ConfigChanges;
import io.evenkeel.db.config.StoredSettings;
import io.evenkeel.proto.v1.Event;
import io.evenkeel.proto.v1.Takeover;
import io.evenkeel.sources.EndpointSource;
import io.evenkeel.sources.LimitedSource;
import io.evenkeel.sources.LoadSource;
import io.evenkeel.sources.kubernetes.KubernetesSource;
import io.evenkeel.sources.lists.FixedLists;
import io.evenkeel.sources.lists.SystemResolver;
import io.evenkeel.sources.lrs.ClientCallSource;
import io.evenkeel.transport.access.Right;
import io.evenkeel.transport.listen.DnsListener;
import io.evenkeel.transport.listen.GrpcListener;
import io.evenkeel.transport.listen.ListenAddress;
import io.evenkeel.transport.listen.Listener;
import io.evenkeel.transport.process.Lifetime;
import io.grpc.ManagedChannel;
import io.grpc.ServerServiceDefinition;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Wires the write side, which owns a share of the services, and the read side, which serves them all. The write side may
 * wait for a round, so it hears of a watch that feeds both through a queue.
 */
final class WorkerRole {
    private static final int MAX_XDS_REQUEST_BYTES = 16 << 20;
    /** Writes wait on the store's disk, which commits concurrent ones together. */
    private static final int CONCURRENT_WRITES = 16;

    private static final Duration ROOM_CHECK = Duration.ofSeconds(5);

    private final ProcessContext context;
    private final Worker worker;
    private final XdsServer xds;
    private final Askers askers = new Askers(System::nanoTime);
    private final DnsZone zone;
    private final ClientCallsRole clientCalls;
    private final ChangeQueue<RoutingTable> tablesForWorker;
    private final Consumer<ConfigChanges> onConfig;
    private final Consumer<Changes<Set<Address>>> onDrains;
    private final StoredSettings settings;
    private final Folder<Set<Address>> drains;
    private final Folder<Long> removals;
    private final ShardRecorder shards;
    private final DatacenterLoadService loads;
    private final WorkerMembership membership;

    WorkerRole(ProcessContext context, WorkerOptions options) {
        this.context = context;
        Lifetime lifetime = context.lifetime;
        Optional<KubernetesWiring> cluster = KubernetesWiring.open(context, options.kubernetes);
        settings = new StoredSettings(context.db);
        drains = Drains.in(context.db);
        removals = RemovalRequests.in(context.db);
        EndpointCalls calls = new EndpointCalls(context, options.endpointCalls);
        ClientCallSource fromClients =
                new ClientCallSource(context.sockets.memory().clients(), System::nanoTime, context.meters);
        Capacities capacities = new Capacities(context.db, System::nanoTime, InstantSource.system(), context.meters);
        lifetime.repeat("capacity-store", Capacities.PERIOD, capacities::sync);
        lifetime.repeat("capacity-expiry", Capacities.PERIOD, capacities::expire);
        worker = new Worker(
                new WorkerContext(
                        context.db.tables(),
                        drains,
                        removals,
                        settings.services()::wasEverWritten,
                        context.strategies,
                        endpointSources(context, cluster),
                        loadSources(calls, fromClients, cluster),
                        calls.healthChecks(),
                        context.options.datacenter,
                        peers(context, options),
                        System::nanoTime,
                        lifetime.scheduler("round", Runtime.getRuntime().availableProcessors()),
                        lifetime.scheduler("table-write", CONCURRENT_WRITES)),
                new ServiceLogs(context.db, context.diagnostics.logWriter, System::nanoTime),
                capacities,
                context.fleet,
                context.meters);
        lifetime.repeat("event-log-sweep", ServiceLogs.SWEEP_PERIOD, worker::sweepLogs);
        lifetime.repeat("waiting-services", ROOM_CHECK, worker::adoptWaiting);
        cluster.ifPresent(source -> lifetime.own(source.watch(worker::onOptIns)));
        ScheduledExecutorService timer = lifetime.scheduler("xds-timer", 2);
        timer.execute(XdsServer::warmUp);
        xds = new XdsServer(
                context.options.datacenter,
                context.db::revision,
                context.options.maxStreams,
                context.sockets::currentLoop,
                (delay, task) -> {
                    var unused = timer.schedule(task, delay.toNanos(), TimeUnit.NANOSECONDS);
                },
                context.meters);
        context.diagnostics.troubles.add(xds.connectedClients()::troubles);
        zone = new DnsZone(xds::tables, () -> context.db.problem().isEmpty(), options.dns.shown(), askers);
        context.listeners.open("--dns", this::listenDns);
        clientCalls = new ClientCallsRole(context, xds.connectedClients(), fromClients);
        onConfig = context.readiness.requireFirst("the configuration has not been read", worker::onConfig);
        onDrains = context.readiness.requireFirst("the drains have not been read", worker::onDrains);
        Executor workerInput = lifetime.scheduler("worker-input", 1);
        tablesForWorker = new ChangeQueue<>(
                workerInput, context.readiness.requireFirst("the routing tables have not been read", worker::onTables));
        shards = followShards(workerInput);
        membership = new WorkerMembership(context.db.group(ProcessContext.WORKERS), this::onOwnership);
        loads = new DatacenterLoadService(lifetime.scheduler("datacenter-load", 2));
        context.listenGrpc(
                "--xds",
                new GrpcListener.Offer(
                        ImmutableList.<ServerServiceDefinition>builder()
                                .addAll(xds.services())
                                .add(clientCalls.loadStats().bindService())
                                .add(loads.bindService())
                                .build(),
                        method -> Right.READ,
                        MAX_XDS_REQUEST_BYTES,
                        () -> ImmutableList.copyOf(Iterables.concat(
                                xds.streamEnds(), clientCalls.loadStats().streamEnds()))),
                // An acknowledgement costs less than handing it to another thread would.
                MoreExecutors.directExecutor());
    }

    /**
     * The last owner may have acted on settings or drains that this worker's watches have yet to show, as after an outage.
     * Running a service without them would undo that.
     */
    private void onOwnership(Optional<Ownership> ownership) {
        try {
            if (ownership.isPresent()) {
                settings.services().awaitWatch();
                drains.awaitWatch();
            }
            shards.onOwnership(ownership);
            clientCalls.onOwnership(ownership);
            worker.onOwnership(ownership);
        } catch (InterruptedException e) {
            // The worker is leaving the group.
            Thread.currentThread().interrupt();
        }
    }

    private Listener listenDns(ListenAddress address) {
        context.lifetime.repeat("dns-askers", Askers.EXPIRY_PERIOD, askers::expire);
        context.diagnostics.troubles.add(askers::troubles);
        return new DnsListener(context.sockets, address, new DnsServer(zone, System::nanoTime, context.meters)::answer);
    }

    /** The read side records the shards that its clients ask for, and the write side reads those of every worker. */
    private ShardRecorder followShards(Executor workerInput) {
        Folder<Set<Selector>> folder = RequestedShards.in(context.db);
        ShardRecorder recorder = new ShardRecorder(folder, xds::requestedShards, System::nanoTime, context.meters);
        ShardIndex index = new ShardIndex(worker::onShards, System::nanoTime, context.meters);
        ChangeQueue<Set<Selector>> forIndex = new ChangeQueue<>(
                workerInput, context.readiness.requireFirst("the shards have not been read", index::onChanges));
        context.lifetime.own(folder.watch(forIndex.andThen(recorder::onChanges)));
        context.lifetime.repeat("shards", ShardRecorder.PERIOD, recorder);
        context.lifetime.repeat("shard-expiry", ShardRecorder.PERIOD, index::expire);
        return recorder;
    }

    private static List<EndpointSource> endpointSources(ProcessContext context, Optional<KubernetesWiring> cluster) {
        EndpointSource lists = new FixedLists(
                new SystemResolver(),
                FixedLists.REFRESH,
                System::nanoTime,
                context.lifetime.scheduler("dns", 4),
                context.meters);
        EndpointSource pods = cluster.isPresent()
                ? cluster.get().source()
                : KubernetesSource.unavailable("this worker has no --kubeconfig", context.meters);
        ScheduledExecutorService timer = context.lifetime.scheduler("waiting-endpoints", 1);
        return List.of(new LimitedSource(lists, context.fleet, timer), new LimitedSource(pods, context.fleet, timer));
    }

    private static List<LoadSource> loadSources(
            EndpointCalls calls, LoadSource fromClients, Optional<KubernetesWiring> cluster) {
        List<LoadSource> sources = new ArrayList<>();
        sources.add(KubernetesWiring.guard(
                cluster, calls.orca(), config -> config.orca().isPresent()));
        sources.add(KubernetesWiring.guard(
                cluster, calls.scrape(), config -> config.scrape().isPresent()));
        cluster.flatMap(KubernetesWiring::podCpu).ifPresent(sources::add);
        sources.add(fromClients);
        return sources;
    }

    private static PeerDatacenters peers(ProcessContext context, WorkerOptions options) {
        Map<String, List<ManagedChannel>> workers = new HashMap<>();
        for (WorkerOptions.Peer peer : options.peers) {
            if (peer.datacenter().equals(context.options.datacenter)) {
                throw new InvalidValueException(
                        "--peer", peer.datacenter(), "a datacenter other than this worker's own");
            }
            for (HostPort address : peer.workers()) {
                ManagedChannel channel = context.dialer.to(address);
                context.lifetime.own(channel::shutdownNow);
                workers.computeIfAbsent(peer.datacenter(), name -> new ArrayList<>())
                        .add(channel);
            }
        }
        return new PeerDatacenters(
                workers,
                "datacenter " + context.options.datacenter,
                context.lifetime.scheduler("peers", 1),
                context.meters);
    }

    Owner owner() {
        return worker;
    }

    void record(Event event) {
        worker.record(event);
    }

    ServerServiceDefinition callForwarding() {
        return clientCalls.forwarding();
    }

    StatusService status() {
        return new StatusService(
                worker,
                xds.connectedClients().knowing(clientCalls.loadStats()::isIdle),
                askers,
                context.diagnostics.troubles,
                context.takeover::hasPredecessor);
    }

    /** For the read side. */
    void serve(Changes<RoutingTable> changes) {
        zone.apply(changes, xds::apply);
    }

    /** For the write side, which must have only what the store holds. */
    void onTables(Changes<RoutingTable> changes) {
        tablesForWorker.accept(changes);
    }

    /** Call once the service files are stored. */
    void followSettings() {
        context.beforeDrain.own(settings.watch(onConfig));
        context.beforeDrain.own(drains.watch(onDrains));
        context.beforeDrain.own(removals.watch(worker::onRemovalRequests));
        context.beforeDrain.own(SqueezeRequests.in(context.db).watch(worker::onSqueezeRequests));
        context.beforeDrain.repeat("removal-sweep", RemovalRequests.SWEEP_PERIOD, RemovalRequests.sweeper(removals));
    }

    void askOthersThrough(StatusClient workers) {
        loads.askThrough(workers);
        FollowerPoll poll = new FollowerPoll(workers);
        context.lifetime.repeat("client-check", Worker.CLIENT_CHECK_PERIOD, () -> worker.checkClients(poll::ask));
    }

    /** Asks for its share of the services, which is the first thing that it gives up when it stops. */
    void join(GroupMember self) {
        context.beforeDrain.own(membership);
        context.beforeDrain.own(worker);
        context.readiness.require("this process has not registered", membership.join(self));
    }

    /** It stays registered, so that no other worker takes the services before the successor does. */
    List<Takeover.Service> suspend() throws InterruptedException {
        return worker.suspend();
    }

    /** After a successor has failed, or as the successor, before {@link #join}. */
    void resume(List<Takeover.Service> checkpoints) throws InterruptedException {
        worker.resume(checkpoints);
        membership.reclaim();
    }
}
