package io.evenkeel.app.server;

import com.google.common.util.concurrent.MoreExecutors;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Owner;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig.Discovery;
import io.evenkeel.app.admin.inspect.Witness;
import io.evenkeel.control.routing.Selector;
import io.evenkeel.control.strategy.Strategies;
import io.evenkeel.core.datacenter.Peers;
import io.evenkeel.core.shards.ShardIndex;
import io.evenkeel.core.shards.ShardRecorder;
import io.evenkeel.core.shards.Shards;
import io.evenkeel.core.worker.Checkpoint;
import io.evenkeel.core.worker.Worker;
import io.evenkeel.core.worker.Workshop;
import io.evenkeel.core.xds.XdsServer;
import io.evenkeel.db.Changes;
import io.evenkeel.db.Drains;
import io.evenkeel.db.Folder;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.config.MegaConfig;
import io.evenkeel.proto.v1.Takeover;
import io.evenkeel.sources.EndpointSource;
import io.evenkeel.sources.kubernetes.KubernetesSource;
import io.evenkeel.sources.lists.FixedLists;
import io.evenkeel.transport.access.Right;
import io.evenkeel.transport.listen.Binding;
import io.evenkeel.transport.listen.GrpcListener;
import io.evenkeel.transport.listen.GrpcProbes;
import io.evenkeel.transport.process.Lifetime;
import io.grpc.ManagedChannel;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Wires the write side, which owns a share of the services, and the read side, which serves them all. */
final class WorkerRole {
    private static final int MAX_XDS_REQUEST_BYTES = 16 << 20;
    /** Writes wait on the store's disk, which commits concurrent ones together. */
    private static final int CONCURRENT_WRITES = 16;

    private final Commons commons;
    private final Worker worker;
    private final XdsServer xds;
    private final Runnable configRead;
    private final Runnable drainsRead;
    private final ShardRecorder shards;
    private final Seat seat;

    WorkerRole(Commons commons, WorkerOptions options, Strategies strategies) {
        this.commons = commons;
        Lifetime lifetime = commons.lifetime();
        Optional<KubernetesSource> cluster = cluster(commons, options.kubernetes);
        worker = new Worker(
                new Workshop(
                        commons.db().tables(),
                        strategies,
                        endpoints(commons, cluster),
                        commons.datacenter(),
                        peers(commons, options),
                        options.orca.open(
                                commons.channels().credentials(),
                                commons.reloader(),
                                lifetime.scheduler("orca", 1),
                                commons.meters()),
                        System::nanoTime,
                        lifetime.scheduler("round", Runtime.getRuntime().availableProcessors()),
                        lifetime.scheduler("table-write", CONCURRENT_WRITES)),
                commons.meters());
        cluster.ifPresent(source -> lifetime.own(source.watch(worker::onAnnotations)));
        ScheduledExecutorService timer = lifetime.scheduler("xds-timer", 2);
        timer.execute(XdsServer::warmUp);
        xds = new XdsServer(
                commons.datacenter(),
                commons.db()::revision,
                commons.maxStreams(),
                commons.sockets()::currentLoop,
                (delay, task) -> {
                    var unused = timer.schedule(task, delay.toNanos(), TimeUnit.NANOSECONDS);
                },
                commons.meters());
        configRead = commons.readiness().await("the configuration has not been read");
        drainsRead = commons.readiness().await("the drains have not been read");
        shards = followShards();
        seat = new Seat(commons.db().group(Commons.WORKERS), tenure -> {
            worker.onTenure(tenure);
            shards.onTenure(tenure);
        });
    }

    /** The read side records the shards that its clients ask for, and the write side reads those of every worker. */
    private ShardRecorder followShards() {
        Folder<Set<Selector>> folder = Shards.in(commons.db());
        ShardRecorder recorder = new ShardRecorder(folder, xds::requestedShards, System::nanoTime, commons.meters());
        ShardIndex index = new ShardIndex(worker::onShards, System::nanoTime, commons.meters());
        Runnable read = commons.readiness().await("the shards have not been read");
        commons.lifetime().own(folder.watch(changes -> {
            recorder.onChanges(changes);
            index.onChanges(changes);
            read.run();
        }));
        ScheduledExecutorService thread = commons.lifetime().scheduler("shards", 1);
        long period = ShardRecorder.PERIOD.toMillis();
        for (Runnable task : List.<Runnable>of(recorder, index::expire)) {
            var unused = thread.scheduleWithFixedDelay(task, period, period, TimeUnit.MILLISECONDS);
        }
        return recorder;
    }

    private static Optional<KubernetesSource> cluster(Commons commons, KubernetesOptions options) {
        return options.open()
                .map(server -> new KubernetesSource(
                        commons.lifetime().own(server),
                        options.namespaces(),
                        options.labels(),
                        commons.lifetime().scheduler("kubernetes", 1),
                        System::nanoTime,
                        commons.meters()));
    }

    private static EndpointSource endpoints(Commons commons, Optional<KubernetesSource> cluster) {
        EndpointSource lists = new FixedLists(
                host -> List.of(InetAddress.getAllByName(host)),
                FixedLists.REFRESH,
                commons.lifetime().scheduler("dns", 4),
                commons.meters());
        EndpointSource pods = cluster.isPresent()
                ? cluster.get()
                : KubernetesSource.unavailable("this worker has no --kubeconfig", commons.meters());
        return (service, discovery, published, listener) -> (discovery instanceof Discovery.Kubernetes ? pods : lists)
                .follow(service, discovery, published, listener);
    }

    private static Peers peers(Commons commons, WorkerOptions options) {
        Map<String, List<ManagedChannel>> workers = new HashMap<>();
        for (WorkerOptions.Peer peer : options.peers) {
            if (peer.datacenter().equals(commons.datacenter())) {
                throw new InvalidValueException(
                        "--peer", peer.datacenter(), "a datacenter other than this worker's own");
            }
            for (HostPort address : peer.workers()) {
                ManagedChannel channel = commons.channels().to(address);
                commons.lifetime().own(channel::shutdownNow);
                workers.computeIfAbsent(peer.datacenter(), name -> new ArrayList<>())
                        .add(channel);
            }
        }
        return new Peers(
                workers,
                "datacenter " + commons.datacenter(),
                commons.lifetime().scheduler("peers", 1),
                commons.meters());
    }

    Owner owner() {
        return worker;
    }

    Witness witness(BooleanSupplier hasPredecessor) {
        return new Witness(worker, xds.census(), hasPredecessor);
    }

    GrpcListener listen(Binding binding) {
        return new GrpcListener(
                commons.sockets(),
                binding,
                commons.gate(),
                GrpcProbes.addTo(
                        new GrpcListener.Offer(
                                xds.services(), method -> Right.READ, MAX_XDS_REQUEST_BYTES, xds::streamEnds),
                        commons.serving()),
                // An acknowledgement costs less than handing it to another thread would.
                MoreExecutors.directExecutor());
    }

    void onTables(Changes<RoutingTable> changes) {
        xds.apply(changes);
        worker.onTables(changes);
    }

    /** Call once the service files are stored: a service that has one must never run on the defaults. */
    void followSettings() {
        commons.duties().own(new MegaConfig(commons.db()).watch(changes -> {
                    worker.onConfig(changes);
                    configRead.run();
                }));
        commons.duties().own(Drains.in(commons.db()).watch(changes -> {
            worker.onDrains(changes);
            drainsRead.run();
        }));
    }

    /** Completes when this worker owns its services. As the last of the duties, it is the first to be given up. */
    CompletableFuture<Void> join(GroupMember self) {
        commons.duties().own(seat);
        commons.duties().own(worker);
        return seat.take(self);
    }

    /** The seat is kept, so that no other worker takes the services before the successor does. */
    List<Takeover.Service> suspend() throws InterruptedException {
        return worker.suspend().stream()
                .map(checkpoint -> Takeover.Service.newBuilder()
                        .setName(checkpoint.service())
                        .setRevision(checkpoint.revision())
                        .setCheckpoint(checkpoint.state())
                        .build())
                .toList();
    }

    /** After a successor has failed, or as the successor, before {@link #join}. */
    void resume(List<Takeover.Service> checkpoints) throws InterruptedException {
        worker.resume(checkpoints.stream()
                .map(service -> new Checkpoint(service.getName(), service.getRevision(), service.getCheckpoint()))
                .toList());
        seat.reclaim();
    }
}
