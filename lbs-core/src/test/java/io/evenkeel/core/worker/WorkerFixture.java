package io.evenkeel.core.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.evenkeel.api.Address;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Load;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.ServiceConfig.Discovery;
import io.evenkeel.api.memory.FleetRoom;
import io.evenkeel.control.strategy.Strategies;
import io.evenkeel.core.capacity.Capacities;
import io.evenkeel.core.datacenter.PeerDatacenters;
import io.evenkeel.core.trouble.LogWriter;
import io.evenkeel.core.trouble.ServiceLogs;
import io.evenkeel.db.Changes;
import io.evenkeel.db.Contents;
import io.evenkeel.db.Drains;
import io.evenkeel.db.Folder;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.Ownership;
import io.evenkeel.db.RemovalRequests;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.config.ConfigChanges;
import io.evenkeel.db.zookeeper.EmbeddedZooKeeper;
import io.evenkeel.sources.EndpointSource;
import io.evenkeel.sources.EndpointSource.ListListener;
import io.evenkeel.sources.HealthSource;
import io.evenkeel.sources.LoadSource;
import io.evenkeel.sources.SourceSubscription;
import io.evenkeel.sources.dial.EndpointClient;
import io.evenkeel.sources.health.HealthCheckSource;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A worker on a real store. The test decides when it hears of its ownership and its settings. */
abstract class WorkerFixture {
    static final Address ONE = Address.parse("10.0.0.1:80");
    static final Address TWO = Address.parse("10.0.0.2:80");
    static final ServiceConfig LISTED = ServiceConfig.defaults("cart").withDiscovery(new Discovery.Fixed(List.of()));
    static final ConfigChanges NO_FILES = new ConfigChanges(Map.of(), Set.of(), Set.of());

    /** Its timers fire soon, whatever they were set for, and a loop then looks at the test's clock. */
    final ScheduledExecutorService threads = new ScheduledThreadPoolExecutor(3) {
        @Override
        public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
            return super.schedule(task, Math.min(unit.toMillis(delay), 100), TimeUnit.MILLISECONDS);
        }
    };

    final ScheduledExecutorService orcaThread = Executors.newSingleThreadScheduledExecutor();
    final MeterRegistry meters = new SimpleMeterRegistry();
    final List<Worker> workers = new ArrayList<>();
    final List<Runnable> cleanUps = new ArrayList<>();
    final LogWriter logWriter = new LogWriter(meters);
    final AtomicLong now = new AtomicLong();
    final AtomicBoolean storeHasHadFiles = new AtomicBoolean(true);
    final TestEndpoints endpoints = new TestEndpoints();
    Executor writes = threads;
    final TestRoom room = new TestRoom();
    List<LoadSource> loadSources = List.of();
    /** It may probe no endpoint, so it only keeps what it inherits. */
    final HealthSource health = new HealthCheckSource(
            new EndpointClient("probe", 1, tls -> {}), (endpoint, name) -> null, 0, orcaThread, threads, meters);

    RoutingDb db;
    Folder<RoutingTable> stored;
    Ownership ownership;

    @BeforeEach
    void open(@TempDir Path folder) throws Exception {
        db = RoutingDb.embedded(EmbeddedZooKeeper.start(folder), new SimpleMeterRegistry());
        stored = db.tables();
        ownership = join();
    }

    @AfterEach
    void close() {
        workers.forEach(Worker::close);
        cleanUps.forEach(Runnable::run);
        threads.shutdownNow();
        orcaThread.shutdown();
        db.close();
    }

    /** Lists what the test says, for the service that last asked. */
    static final class TestEndpoints implements EndpointSource {
        volatile ListListener listener;

        @Override
        public SourceSubscription follow(
                String service, Discovery discovery, List<Endpoint> published, ListListener next) {
            listener = next;
            return SourceSubscription.NONE;
        }

        void list(Address... addresses) {
            listener.listed(Stream.of(addresses)
                    .map(address -> new DiscoveredEndpoint(address, "", "", Map.of(), 1))
                    .toList());
        }
    }

    /** Has room for as many services as the test says. */
    static final class TestRoom implements FleetRoom {
        final Set<String> held = ConcurrentHashMap.newKeySet();
        volatile int services = Integer.MAX_VALUE;

        @Override
        public boolean hold(String service) {
            return held.contains(service) || (held.size() < services && held.add(service));
        }

        @Override
        public void release(String service) {
            held.remove(service);
        }

        @Override
        public List<DiscoveredEndpoint> admitListed(String service, List<DiscoveredEndpoint> listed) {
            return listed;
        }
    }

    /** Has published a table, and seen it come back. */
    Worker publishing() {
        Worker worker = informed(NO_FILES);
        assertThat(worker.accept(reports(0.5))).isEmpty();
        soon().until(() ->
                meters.counter("evenkeel.table.writes", "outcome", "written").count() > 0);
        worker.onTables(tables());
        return worker;
    }

    Worker informed(ConfigChanges files) {
        Worker worker = worker();
        news(files).forEach(item -> item.accept(worker));
        return worker;
    }

    /** The ownership is first. */
    List<Consumer<Worker>> news(ConfigChanges files) {
        return List.of(
                worker -> worker.onOwnership(Optional.of(ownership)),
                worker -> worker.onTables(tables()),
                worker -> worker.onConfig(files),
                worker -> worker.onDrains(new Changes<>("", 0, Map.of(), Set.of(), Map.of())),
                worker -> worker.onShards(Map.of()));
    }

    Worker worker() {
        Worker worker = new Worker(
                new WorkerContext(
                        stored,
                        Drains.in(db),
                        RemovalRequests.in(db),
                        storeHasHadFiles::get,
                        Strategies.builtIn(),
                        List.of(endpoints),
                        loadSources,
                        health,
                        "east",
                        new PeerDatacenters(Map.of(), "", threads, meters),
                        // All but standing still, so that only the test's own changes make a table.
                        () -> now.addAndGet(10_000),
                        threads,
                        writes),
                new ServiceLogs(db, logWriter, now::get),
                new Capacities(db, now::get, InstantSource.system(), meters),
                room,
                meters);
        workers.add(worker);
        return worker;
    }

    /** Registers under the one name, which fences every earlier ownership. */
    Ownership join() throws Exception {
        CompletableFuture<Ownership> first = new CompletableFuture<>();
        var unused = db.group("workers").join(new GroupMember("w", ""), next -> next.ifPresent(first::complete));
        return first.get(2, TimeUnit.MINUTES);
    }

    static ConfigChanges file(ServiceConfig config) {
        return new ConfigChanges(Map.of("cart", config), Set.of(), Set.of());
    }

    /** Lets time pass, and waits for the round that follows. */
    void pass(Duration time) {
        double before = heldRounds();
        now.addAndGet(time.toNanos());
        soon().until(() -> heldRounds() > before);
    }

    private double heldRounds() {
        return meters.counter("evenkeel.rounds", "outcome", "held").count()
                + meters.counter("evenkeel.rounds", "outcome", "skipped").count();
    }

    RoutingTable table() {
        return db.tables().get("cart").orElseThrow().value();
    }

    List<Integer> weights() {
        return published().stream().map(Endpoint::weight).toList();
    }

    Changes<RoutingTable> tables() {
        Contents<RoutingTable> all = db.tables().list();
        return new Changes<>("0123456789abcdef", db.revision(), all.values(), Set.of(), all.unreadable());
    }

    List<Endpoint> published() {
        return db.tables().get("cart").map(table -> table.value().endpoints()).orElse(List.of());
    }

    int publishedWeight() {
        return published().get(0).weight();
    }

    static Map<Address, Load> loads(Worker worker) {
        return worker.status("cart").orElseThrow().loads();
    }

    static double cpu(Worker worker) {
        return worker.status("cart").orElseThrow().loads().get(ONE).cpu();
    }

    static List<Report> reports(double cpu) {
        Load load = new Load(cpu, null, null, null, null, null);
        return List.of(Report.of("cart", ONE, load), Report.of("cart", TWO, load));
    }

    static ConditionFactory soon() {
        return await().atMost(Duration.ofMinutes(2)).pollInterval(Duration.ofMillis(20));
    }
}
