package io.evenkeel.core.worker;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.evenkeel.api.Address;
import io.evenkeel.api.Explanation;
import io.evenkeel.api.Limits;
import io.evenkeel.api.Owner;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.ServiceStatus;
import io.evenkeel.api.memory.FleetRoom;
import io.evenkeel.core.capacity.Capacities;
import io.evenkeel.core.trouble.ServiceLogs;
import io.evenkeel.db.Changes;
import io.evenkeel.db.Condition;
import io.evenkeel.db.ConditionFailedException;
import io.evenkeel.db.Ownership;
import io.evenkeel.db.Stored;
import io.evenkeel.db.UnreadableValues;
import io.evenkeel.db.config.ConfigChanges;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.proto.v1.Event;
import io.evenkeel.proto.v1.ExplainAnswer;
import io.evenkeel.proto.v1.Following;
import io.evenkeel.proto.v1.ServiceDetail;
import io.evenkeel.proto.v1.ServiceHealth;
import io.evenkeel.proto.v1.SqueezeOffer;
import io.evenkeel.proto.v1.SqueezeReport;
import io.evenkeel.proto.v1.SqueezeRequest;
import io.evenkeel.proto.v1.Takeover;
import io.evenkeel.proto.v1.pools.DatacenterLoad;
import io.evenkeel.sources.OptIns;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a {@link ServiceLoop} running for exactly the services that this process owns. Five watches feed it: its
 * ownership, the tables, the stored configuration, the drains and the shards. It runs nothing until it has heard from them all. It does
 * not wait for the opt-ins, since each table says whether its service had one, nor for requests to remove a service.
 *
 * <p>The worker's monitor guards what the watches said, and is taken before a loop's, never after. Reports for a running
 * service do not take it.
 */
public final class Worker implements Owner, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Worker.class);

    public static final Duration CLIENT_CHECK_PERIOD = Duration.ofSeconds(15);

    /** For a write or a watch event that is already on its way. A handover does without what takes longer. */
    private static final Duration HANDOVER_TIMEOUT = Duration.ofSeconds(2);

    private record RunningService(ServiceLoop loop, Runnable withdrawMeters) {}

    private final WorkerContext context;
    private final FleetRoom room;
    private final WorkerMeters meters;
    private final MeterRegistry registry;
    private final ServiceLogs logs;
    private final Capacities capacities;
    private final Map<String, RunningService> running = new ConcurrentHashMap<>();

    /** Of services that have stopped here and may come back, as when a lease has lapsed. Their last figures are still shown. */
    private final Map<String, HealthRecorder> interrupted = new ConcurrentHashMap<>();

    private final Map<String, Stored<RoutingTable>> tables = new ConcurrentHashMap<>();
    private final Map<String, ServiceConfig> files = new HashMap<>();
    private final DrainIndex drains;
    private final Map<String, Stored<Long>> removalRequests = new HashMap<>();
    /** Services whose settings this release cannot read. Running them on the defaults would do harm. */
    private final Set<String> unreadableFiles = new HashSet<>();

    /** Some clients wait until a damaged table is written again or deleted. */
    private final UnreadableValues unreadableTables = new UnreadableValues();

    /** Kept until the next change of ownership, which uses those of the services that it brings. */
    private final Map<String, Takeover.Service> checkpoints = new HashMap<>();

    private OptIns optIns = OptIns.UNKNOWN;
    private Map<String, Set<Map<String, String>>> shards = Map.of();
    private @Nullable String tablesIdentity;
    private boolean configRead;
    private boolean drainsRead;
    private boolean shardsRead;
    private @Nullable Ownership ownership;
    private boolean suspended;
    private boolean closed;

    public Worker(
            WorkerContext context, ServiceLogs logs, Capacities capacities, FleetRoom room, MeterRegistry registry) {
        this.logs = logs;
        this.capacities = capacities;
        this.registry = registry;

        this.context = context;
        this.room = room;
        this.meters = new WorkerMeters(registry);
        this.drains = new DrainIndex(context, meters);
        registry.gauge("evenkeel.services.owned", running, Map::size);
    }

    @Override
    public Set<String> accept(List<Report> reports) {
        Set<String> refused = new HashSet<>();
        reports.stream().collect(Collectors.groupingBy(Report::service)).forEach((service, batch) -> {
            RunningService known = running.get(service);
            if (!(known == null ? acceptFirst(service, batch) : known.loop().accept(batch))) {
                refused.add(service);
            }
        });
        return refused;
    }

    private synchronized boolean acceptFirst(String service, List<Report> reports) {
        if (!running.containsKey(service) && mayRun(service) && isFull()) {
            meters.reportsOverLimit(reports.size());
            return true;
        }
        adopt(service);
        RunningService adopted = running.get(service);
        return adopted != null && adopted.loop().accept(reports);
    }

    /** Empty if this worker does not run the service. Like the next two, it waits for a round under way. */
    public Optional<ServiceStatus> status(String service) {
        return loop(service).map(ServiceLoop::status);
    }

    public Optional<ServiceDetail> detail(String service) {
        return loop(service)
                .map(loop -> loop.recorder().detail(loop.detail()))
                .or(() -> Optional.ofNullable(interrupted.get(service)).map(recorder -> recorder.detail(null)));
    }

    /** It has no endpoints unless this worker runs the service. */
    public DatacenterLoad load(String service) {
        return loop(service).map(ServiceLoop::load).orElse(DatacenterLoad.getDefaultInstance());
    }

    public Optional<Explanation> explain(String service, Address address) {
        return loop(service).flatMap(loop -> loop.explain(address));
    }

    public Optional<SqueezeOffer> offerSqueeze(String service, Optional<Address> address) {
        return loop(service).map(loop -> loop.offerSqueeze(address));
    }

    public Optional<SqueezeReport> squeezeReport(String service) {
        return loop(service).map(ServiceLoop::squeezeReport);
    }

    /** None is kept for a later loop, which starts only what it has offered itself. */
    public void onSqueezeRequests(Changes<SqueezeRequest> changes) {
        changes.names().forEach(service -> {
            Stored<SqueezeRequest> request = changes.put().get(service);
            ifRunning(service, loop -> loop.requestSqueeze(request == null ? null : request.value()));
        });
    }

    /** Of every service that runs here, or did until it was interrupted. It waits for no round. */
    public Map<String, ServiceHealth> health() {
        Map<String, ServiceHealth> health = new HashMap<>();
        interrupted.forEach((service, recorder) -> health.put(service, recorder.health()));
        running.forEach(
                (service, known) -> health.put(service, known.loop().recorder().health()));
        return health;
    }

    /** What is wrong with a service, and with this endpoint of it. */
    public ExplainAnswer.Builder diagnosis(String service, Address address) {
        ExplainAnswer.Builder answer = ExplainAnswer.newBuilder();
        loop(service).map(ServiceLoop::recorder).ifPresent(recorder -> {
            answer.addAllTroubles(recorder.troubles().standing());
            Optional.ofNullable(recorder.review().failures().endpoints().get(address))
                    .ifPresent(answer::setErrorRate);
        });
        return answer;
    }

    /** Adds to the log of the event's service, if that runs here. Does not block. */
    public void record(Event event) {
        ifRunning(event.getService(), loop -> loop.recorder().log().record(event));
    }

    /** Run it every {@link ServiceLogs#SWEEP_PERIOD}. Blocks. */
    public void sweepLogs() {
        logs.sweep(this::isGone);
        capacities.sweep(this::isGone);
    }

    public Capacities capacities() {
        return capacities;
    }

    private synchronized boolean isGone(String service) {
        return mayRun(service) && !running.containsKey(service) && !tables.containsKey(service);
    }

    /** In the service's stored table. It waits for no round. */
    public int endpoints(String service) {
        Stored<RoutingTable> table = tables.get(service);
        return table == null ? 0 : table.value().endpoints().size();
    }

    private Optional<ServiceLoop> loop(String service) {
        return Optional.ofNullable(running.get(service)).map(RunningService::loop);
    }

    public synchronized void onOwnership(Optional<Ownership> next) {
        ownership = next.orElse(null);
        if (next.isEmpty() && !closed) {
            // A lease that lapsed is usually renewed with every table as it was.
            running.forEach(
                    (service, known) -> checkpoints.put(service, known.loop().stopAtCheckpoint()));
        }
        List.copyOf(running.keySet()).stream()
                .filter(service -> !mayRun(service))
                .forEach(this::release);
        next.ifPresent(held -> running.values().forEach(known -> known.loop().renew(held.fence())));
        adoptAll();
    }

    public synchronized void onTables(Changes<RoutingTable> changes) {
        notifyAll();
        boolean newStore = !changes.identity().equals(tablesIdentity);
        tablesIdentity = changes.identity();
        unreadableTables.apply(changes);
        if (newStore) {
            // What the old store held is written to the new one, weights and all.
            List.copyOf(running.keySet()).forEach(this::release);
            tables.replaceAll((service, table) -> new Stored<>(table.value(), 0));
            tables.putAll(changes.put());
            adoptAll();
            return;
        }
        tables.keySet().removeAll(changes.removed());
        tables.putAll(changes.put());
        changes.removed().forEach(service -> ifRunning(service, loop -> loop.observe(null, changes.revision())));
        changes.unreadable().keySet().forEach(service -> ifRunning(service, ServiceLoop::rewrite));
        unreadableTables.damaged().forEach(this::adopt);
        changes.put().forEach((service, table) -> {
            ifRunning(service, loop -> loop.observe(table, table.revision()));
            adopt(service);
        });
    }

    public synchronized void onConfig(ConfigChanges changes) {
        configRead = true;
        files.putAll(changes.put());
        files.keySet().removeAll(changes.removed());
        for (String service : Sets.union(changes.put().keySet(), changes.removed())) {
            unreadableFiles.remove(service);
            reconfigure(service);
        }

        unreadableFiles.addAll(changes.unreadable());
        unreadableFiles.forEach(this::release);
        adoptAll();
    }

    public synchronized void onDrains(Changes<Set<Address>> changes) {
        drainsRead = true;
        drains.apply(changes).forEach(this::reconfigure);
        adoptAll();
    }

    public synchronized void onRemovalRequests(Changes<Long> changes) {
        removalRequests.keySet().removeAll(changes.names());
        removalRequests.putAll(changes.put());
        changes.names()
                .forEach(service -> ifRunning(service, loop -> loop.requestRemoval(removalRequests.get(service))));
    }

    /**
     * Removes the services that have been abandoned. Run it every {@link #CLIENT_CHECK_PERIOD}.
     *
     * @param ask says for each of these services which clients, on any worker, follow it; it may block
     */
    public void checkClients(Function<Set<String>, Map<String, Following>> ask) {
        Map<String, RunningService> asked = Map.copyOf(
                Maps.filterValues(new HashMap<>(running), known -> known.loop().dependsOnClients()));
        if (!asked.isEmpty()) {
            Map<String, Following> answers = ask.apply(asked.keySet());
            asked.forEach((service, known) -> known.loop().followed(answers.getOrDefault(service, Following.NOBODY)));
        }
    }

    /** Starts the services that the heap had no room for, if it has now. Run it regularly. */
    public synchronized void adoptWaiting() {
        files.keySet().forEach(this::adopt);
        optIns.services().stream().takeWhile(service -> !isFull()).forEach(this::adopt);
    }

    /** {@code next} has, for every service with any, the labels of each shard that clients ask for. */
    public synchronized void onShards(Map<String, Set<Map<String, String>>> next) {
        Map<String, Set<Map<String, String>>> before = shards;
        shards = next;
        shardsRead = true;
        Sets.union(before.keySet(), next.keySet()).stream()
                .filter(service -> !Objects.equals(before.get(service), next.get(service)))
                .forEach(this::reconfigure);
        adoptAll();
    }

    public synchronized void onOptIns(OptIns next) {
        OptIns before = optIns;
        optIns = next;
        running.keySet().stream()
                .filter(service -> next.on(service) != before.on(service)
                        || !Objects.equals(
                                next.settings().get(service), before.settings().get(service)))
                .forEach(this::reconfigure);
        adoptAll();
    }

    /** Stops every loop until {@link #resume}, and returns what each has learned. Their reports are refused meanwhile. */
    public List<Takeover.Service> suspend() throws InterruptedException {
        List<ServiceLoop> loops;
        synchronized (this) {
            suspended = true;
            loops = running.values().stream().map(RunningService::loop).toList();
            List.copyOf(running.keySet()).forEach(this::release);
        }
        long deadline = System.nanoTime() + HANDOVER_TIMEOUT.toNanos();
        List<Takeover.Service> taken = new ArrayList<>();
        for (ServiceLoop loop : loops) {
            loop.awaitWrite(deadline);
            taken.add(loop.stopAtCheckpoint());
        }
        return taken;
    }

    /** Carries on from checkpoints, this worker's own or another's, once it has seen the tables that they go with. */
    public synchronized void resume(List<Takeover.Service> given) throws InterruptedException {
        long deadline = System.nanoTime() + HANDOVER_TIMEOUT.toNanos();
        for (Takeover.Service checkpoint : given) {
            while (revisionOf(checkpoint.getName()) < checkpoint.getRevision() && deadline - System.nanoTime() > 0) {
                TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
            }
            checkpoints.put(checkpoint.getName(), checkpoint);
        }
        suspended = false;
        adoptAll();
    }

    @Override
    public synchronized void close() {
        closed = true;
        onOwnership(Optional.empty());
    }

    private long revisionOf(String service) {
        Stored<RoutingTable> table = tables.get(service);
        return table == null ? 0 : table.revision();
    }

    private boolean mayRun(String service) {
        return !closed
                && !suspended
                && ownership != null
                && tablesIdentity != null
                && configRead
                && drainsRead
                && shardsRead
                && ownership.owns(service)
                && !unreadableFiles.contains(service);
    }

    private void adoptAll() {
        Iterables.concat(tables.keySet(), files.keySet(), unreadableTables.damaged())
                .forEach(this::adopt);
        optIns.services().stream().takeWhile(service -> !isFull()).forEach(this::adopt);
        if (ownership != null && !suspended) {
            List.copyOf(checkpoints.keySet()).forEach(this::adopt);
            checkpoints.clear();
            interrupted.values().forEach(recorder -> logs.close(recorder.log()));
            interrupted.clear();
        }
    }

    private boolean isFull() {
        return Math.max(tables.size(), running.size()) >= Limits.SERVICES;
    }

    private void adopt(String service) {
        if (ownership != null && !running.containsKey(service) && mayRun(service) && fits(service)) {
            ServiceLoop loop = new ServiceLoop(
                    inputs(service),
                    tables.get(service),
                    ownership.fence(),
                    context,
                    meters,
                    recorder(service, ownership),
                    capacities.open(service),
                    this::retired);
            Optional.ofNullable(checkpoints.remove(service)).ifPresent(loop::restore);
            running.put(service, new RunningService(loop, meters.adopt(service, loop)));
            interrupted.remove(service);
            if (unreadableTables.isDamaged(service)) {
                loop.rewrite();
            }
            loop.configure(inputs(service));
            loop.requestRemoval(removalRequests.get(service));
        }
    }

    private HealthRecorder recorder(String service, Ownership held) {
        HealthRecorder recorder = Objects.requireNonNullElseGet(
                interrupted.get(service),
                () -> new HealthRecorder(
                        service, context.clock(), InstantSource.system(), logs.open(service), registry));
        Stored<RoutingTable> table = tables.get(service);
        recorder.start(held.self().name(), table == null ? null : table.value());
        if (table != null) {
            logs.read(recorder.log(), recorder.troubles()::inherit);
        }
        return recorder;
    }

    /** A service that has a table is never refused. */
    private boolean fits(String service) {
        return tables.containsKey(service) || unreadableTables.isDamaged(service) || room.hold(service);
    }

    private ServiceInputs inputs(String service) {
        return new ServiceInputs(
                service,
                files.get(service),
                optIns.on(service),
                optIns.settings().get(service),
                drains.of(service),
                shards.getOrDefault(service, Set.of()));
    }

    private void reconfigure(String service) {
        ifRunning(service, loop -> loop.configure(inputs(service)));
    }

    private void release(String service) {
        RunningService released = running.remove(service);
        if (released != null) {
            released.loop().stop();
            released.withdrawMeters().run();
            capacities.close(service);
            HealthRecorder recorder = released.loop().recorder();
            // A handover is brief, and must not wait for every endpoint's figures to be copied.
            recorder.stop(ownership == null && !closed ? released.loop().detail() : null);
            interrupted.put(service, recorder);
            room.release(service);
        }
    }

    private synchronized void retired(String service, ServiceLoop loop) {
        RunningService known = running.get(service);
        if (known != null && known.loop().equals(loop)) {
            release(service);
            interrupted.remove(service);
            logs.close(loop.recorder().log());
            tables.remove(service);
            unreadableTables.forget(service);
            Stored<Long> request = removalRequests.remove(service);
            if (request != null) {
                context.writes().execute(() -> confirmRemoval(service, request));
            }
            if (files.containsKey(service) || optIns.services().contains(service)) {
                adopt(service);
            }
        }
    }

    /** Tells the operator who waits that the table is deleted. */
    private void confirmRemoval(String service, Stored<Long> request) {
        try {
            context.removals().delete(service, Condition.atRevision(request.revision()));
        } catch (ConditionFailedException | StoreUnavailableException e) {
            LOG.debug("{}: the request to remove it is left for its sender to withdraw", service, e);
        }
    }

    private void ifRunning(String service, Consumer<ServiceLoop> action) {
        RunningService known = running.get(service);
        if (known != null) {
            action.accept(known.loop());
        }
    }
}
