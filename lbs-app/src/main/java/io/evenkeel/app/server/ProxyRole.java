package io.evenkeel.app.server;

import com.google.common.collect.Lists;
import io.evenkeel.api.Limits;
import io.evenkeel.api.Owner;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.api.trouble.TroubleKind;
import io.evenkeel.app.admin.api.CapacityRoutes;
import io.evenkeel.app.admin.api.ClientRoutes;
import io.evenkeel.app.admin.api.ConfigView;
import io.evenkeel.app.admin.api.DrainProgressRoute;
import io.evenkeel.app.admin.api.LocalView;
import io.evenkeel.app.admin.api.RemovalRoute;
import io.evenkeel.app.admin.api.ReportRoutes;
import io.evenkeel.app.admin.api.ServiceRoutes;
import io.evenkeel.app.admin.api.SqueezeRoutes;
import io.evenkeel.app.admin.api.StatusRoutes;
import io.evenkeel.control.squeeze.RaisedTables;
import io.evenkeel.core.status.StatusClient;
import io.evenkeel.core.trouble.WorkerEvents;
import io.evenkeel.db.Changes;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.GroupView;
import io.evenkeel.db.config.StoredSettings;
import io.evenkeel.proto.v1.LoadReportingGrpc;
import io.evenkeel.proto.v1.WorkerStatusGrpc;
import io.evenkeel.proxy.FleetLimit;
import io.evenkeel.proxy.GrpcLink;
import io.evenkeel.proxy.OwnerService;
import io.evenkeel.proxy.Proxy;
import io.evenkeel.proxy.RaisedRows;
import io.evenkeel.proxy.ReportJson;
import io.evenkeel.proxy.ReportingService;
import io.evenkeel.proxy.TableCache;
import io.evenkeel.proxy.WorkerLink;
import io.evenkeel.transport.access.Caller;
import io.evenkeel.transport.access.Right;
import io.evenkeel.transport.http.Route;
import io.evenkeel.transport.listen.GrpcAccess;
import io.evenkeel.transport.listen.GrpcListener;
import io.evenkeel.transport.listen.UdpListener;
import io.evenkeel.transport.process.Systemd;
import io.grpc.ServerServiceDefinition;
import java.io.InputStream;
import java.time.Clock;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Wires the taking and forwarding of reports, and what the dashboard and the commands read. A worker has this role too, so
 * reports and questions may go to any process.
 */
final class ProxyRole {
    private static final Duration FLUSH_TIMEOUT = Duration.ofSeconds(2);
    private static final Duration SAVE_PERIOD = Duration.ofSeconds(1);

    private static final int LISTINGS = 2;
    private static final int WAITING_LISTINGS = 16;

    private final ProcessContext context;
    private final Optional<Owner> local;
    private final StatusClient status;
    private final ConfigView settings;
    private final AggregatorWatch aggregators;
    private final boolean expectsFiles;
    private final Proxy proxy;
    private final FleetLimit fleet;
    private final TableCache tables = new TableCache(new RaisedRows(RaisedTables::apply, System::nanoTime));
    private final Optional<SavedTables> saved;
    private volatile Optional<GroupMember> self = Optional.empty();
    private volatile Optional<Predicate<List<Report>>> successor = Optional.empty();

    ProxyRole(ProcessContext context, Optional<WorkerRole> worker, Roles roles) {
        this.context = context;
        expectsFiles = roles.expectsFiles();
        local = worker.map(WorkerRole::owner);
        status = context.lifetime.own(new StatusClient(worker.map(WorkerRole::status), context::dial));
        settings = context.lifetime.own(new ConfigView(
                new StoredSettings(context.db).services(),
                revision -> worker.ifPresent(role -> role.record(revision))));
        aggregators = context.lifetime.own(new AggregatorWatch(context.db, context.diagnostics.journal));

        fleet = context.fleet;
        proxy = new Proxy(
                this::dial,
                Proxy.MAX_WAITING,
                System::nanoTime,
                context.lifetime.scheduler("forward", 2),
                context.meters);
        Consumer<Changes<RoutingTable>> readers = changes -> {
            worker.ifPresent(role -> role.serve(changes));
            tables.apply(changes);
            fleet.apply(changes);
        };
        saved = roles.tablesFile().map(file -> new SavedTables(file, readers, context.meters));
        followStore(worker, saved.isPresent() ? saved.get() : readers);
        worker.ifPresent(role -> role.askOthersThrough(status));
        followTroubles(worker);
        // Ends after the listeners, and before the watches: it must still follow owners as it flushes.
        context.lifetime.own(() -> proxy.close(FLUSH_TIMEOUT));
        context.listenGrpc("--reports", offer(worker), context.calls);
        context.listeners.open(
                "--udp",
                address -> new UdpListener(
                        context.sockets, address, context.accessControl, this::acceptDatagram, context.meters));
    }

    List<Route> routes() {
        return Stream.of(
                        new ReportRoutes(this::accept).all(),
                        new ServiceRoutes(
                                        tables, status, context.lifetime.bounded("listing", LISTINGS, WAITING_LISTINGS))
                                .all(),
                        new StatusRoutes(
                                        context.options.datacenter,
                                        tables,
                                        settings,
                                        status,
                                        new LocalView(
                                                context.diagnostics::name,
                                                context.readiness::isStopping,
                                                context.diagnostics.troubles::now,
                                                aggregators::reported,
                                                context.diagnostics.journal.log()::events),
                                        Clock.systemUTC())
                                .all(),
                        new CapacityRoutes(tables, settings, status).all(),
                        new ClientRoutes(status).all(),
                        new SqueezeRoutes(context.db, tables, status).all(),
                        List.of(
                                new DrainProgressRoute(tables, status).route(),
                                new RemovalRoute(context.db, tables).route()))
                .flatMap(List::stream)
                .toList();
    }

    /** Call once the listeners are open, and the process is in charge. Saved tables make it ready, or no client would find it. */
    void keepTables() {
        saved.ifPresent(copy -> {
            context.lifetime.repeat("saved-tables", SAVE_PERIOD, () -> {
                if (context.db.problem().isPresent() && copy.fallBack()) {
                    context.readiness.serving().complete(null);
                    Systemd.announce();
                }
                if (context.takeover.isInCharge()) {
                    copy.saveIfDue();
                }
            });
            context.lifetime.own(() -> {
                if (context.takeover.isInCharge()) {
                    copy.save();
                }
            });
        });
    }

    private void followTroubles(Optional<WorkerRole> worker) {
        Diagnostics diagnostics = context.diagnostics;
        diagnostics.troubles.add(
                () -> aggregators.get().stream().filter(absence -> expectsFiles).toList());
        saved.ifPresent(copy -> diagnostics.addOwn(() -> copy.trouble().stream()
                .map(text -> Trouble.of(TroubleKind.SAVED_TABLES, text))
                .toList()));
        if (worker.isPresent()) {
            // A service may have a file and no loop, so its owner's process follows that.
            diagnostics.troubles.add(() ->
                    settings.troubles(service -> status.view().ownerOf(service).equals(self)));
        }
    }

    private void followStore(Optional<WorkerRole> worker, Consumer<Changes<RoutingTable>> readers) {
        // One watch serves every reader of tables, so each table is fetched and decoded once.
        Consumer<Changes<RoutingTable>> onTables =
                context.readiness.requireFirst("the routing tables have not been read", changes -> {
                    readers.accept(changes);
                    worker.ifPresent(role -> role.onTables(changes));
                });
        WorkerEvents events = new WorkerEvents(
                () -> Lists.transform(tables.all(), table -> table.value().service()),
                InstantSource.system(),
                context.diagnostics.journal.log()::record);
        Consumer<GroupView> onWorkers =
                context.readiness.requireFirst("the list of workers has not been read", workers -> {
                    proxy.onWorkers(workers);
                    status.onWorkers(workers);
                    events.accept(workers);
                });
        context.lifetime.own(context.db.tables().watch(onTables));
        context.lifetime.own(context.db.group(ProcessContext.WORKERS).watch(onWorkers));
    }

    private GrpcListener.Offer offer(Optional<WorkerRole> worker) {
        ReportingService reporting = new ReportingService(
                reports -> {
                    GrpcAccess.requireReportFor(reports);
                    accept(reports);
                },
                context.options.maxStreams);
        List<ServerServiceDefinition> services = new ArrayList<>(List.of(reporting.bindService()));
        worker.ifPresent(role -> {
            services.add(new OwnerService(role.owner(), fleet, GrpcAccess::requireReportFor).bindService());
            services.add(role.callForwarding());
            services.add(role.status().bindService());
        });
        return new GrpcListener.Offer(
                services,
                method -> method.startsWith(WorkerStatusGrpc.SERVICE_NAME + "/") ? Right.READ : Right.REPORT,
                Limits.REPORT_REQUEST_BYTES,
                reporting::streamEnds,
                Set.of(LoadReportingGrpc.getStreamReportsMethod().getFullMethodName()));
    }

    /** Sends the reports for this process's worker to its successor, which has the same name. It says if it took them. */
    void divert(Predicate<List<Report>> forward) {
        successor = Optional.of(forward);
    }

    /** Names the worker in this process, which is reached without a connection. */
    void setLocalWorker(GroupMember worker) {
        self = Optional.of(worker);
        status.setLocalWorker(worker);
    }

    void accept(List<Report> reports) {
        tables.admit(reports, withinLimits -> fleet.admit(withinLimits, proxy::accept));
    }

    private void acceptDatagram(Caller caller, InputStream json) {
        List<Report> reports = ReportJson.read(json);
        reports.forEach(report -> caller.requireReportFor(report.service()));
        accept(reports);
    }

    private Set<String> deliverHere(List<Report> reports) {
        if (successor.isEmpty()) {
            return local.orElseThrow().accept(reports);
        }
        return successor.get().test(reports)
                ? Set.of()
                : reports.stream().map(Report::service).collect(Collectors.toSet());
    }

    private WorkerLink dial(GroupMember worker) {
        if (self.equals(Optional.of(worker))) {
            return WorkerLink.local(this::deliverHere);
        }
        return new GrpcLink(context.dial(worker), fleet::onWorkerFull);
    }
}
