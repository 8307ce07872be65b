package io.evenkeel.app.server;

import io.evenkeel.api.HostPort;
import io.evenkeel.api.Limits;
import io.evenkeel.api.Owner;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.app.admin.api.ReportRoutes;
import io.evenkeel.app.admin.api.ServiceRoutes;
import io.evenkeel.app.admin.inspect.Inspection;
import io.evenkeel.app.admin.inspect.Witness;
import io.evenkeel.db.Changes;
import io.evenkeel.db.GroupMember;
import io.evenkeel.proto.v1.ServiceOwnerGrpc;
import io.evenkeel.proxy.GrpcLink;
import io.evenkeel.proxy.Link;
import io.evenkeel.proxy.OwnerService;
import io.evenkeel.proxy.Proxy;
import io.evenkeel.proxy.ReportJson;
import io.evenkeel.proxy.ReportingService;
import io.evenkeel.proxy.TableCache;
import io.evenkeel.transport.access.Right;
import io.evenkeel.transport.http.Route;
import io.evenkeel.transport.listen.ListenAddress;
import io.evenkeel.transport.listen.GrpcAccess;
import io.evenkeel.transport.listen.GrpcListener;
import io.evenkeel.transport.listen.GrpcProbes;
import io.evenkeel.transport.listen.UdpListener;
import io.grpc.ServerServiceDefinition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Wires report intake and forwarding. A worker has this role too, so reports and questions may go to any process. */
final class ProxyRole {
    private static final Duration FLUSH_TIMEOUT = Duration.ofSeconds(2);

    private final ProcessContext context;
    private final Optional<Owner> local;
    private final StatusRole status;
    private final Proxy proxy;
    private final TableCache tables = new TableCache();
    private volatile Optional<GroupMember> self = Optional.empty();
    private volatile Optional<Predicate<List<Report>>> successor = Optional.empty();

    ProxyRole(ProcessContext context, Optional<Owner> local, Optional<Witness> witness) {
        this.context = context;
        this.local = local;
        status = new StatusRole(context, tables, witness);
        proxy = new Proxy(
                this::dial,
                Proxy.MAX_WAITING,
                System::nanoTime,
                context.lifetime().scheduler("forward", 2),
                context.meters());
    }

    List<Route> routes() {
        return Stream.of(
                        new ReportRoutes(this::accept).all(),
                        new ServiceRoutes(tables, context.db().tables(), proxy).all(),
                        status.routes())
                .flatMap(List::stream)
                .toList();
    }

    /** Call before any listener opens, so that it is closed after they are, and still follows owners as it flushes. */
    void followWorkers() {
        Runnable read = context.readiness().await("the list of workers has not been read");
        context.lifetime().own(context.db().group(ProcessContext.WORKERS).watch(roster -> {
            proxy.onRoster(roster);
            status.onRoster(roster);
            read.run();
        }));
        context.lifetime().own(() -> proxy.close(FLUSH_TIMEOUT));
    }

    GrpcListener listen(ListenAddress binding) {
        ReportingService reporting = new ReportingService(
                reports -> {
                    GrpcAccess.requireReportFor(reports);
                    accept(reports);
                },
                context.maxStreams());
        List<ServerServiceDefinition> services = new ArrayList<>(List.of(reporting.bindService()));
        local.ifPresent(worker -> services.add(new OwnerService(worker, GrpcAccess::requireReportFor).bindService()));
        status.inspection().ifPresent(services::add);
        String describe = ServiceOwnerGrpc.getDescribeMethod().getFullMethodName();
        return new GrpcListener(
                context.sockets(),
                binding,
                context.accessControl(),
                GrpcProbes.addTo(
                        new GrpcListener.Offer(
                                services,
                                method -> method.equals(describe) || Inspection.has(method) ? Right.READ : Right.REPORT,
                                Limits.REPORT_REQUEST_BYTES,
                                reporting::streamEnds),
                        context.serving()),
                context.calls());
    }

    UdpListener listenForDatagrams(ListenAddress binding) {
        return new UdpListener(context.sockets(), binding, json -> accept(ReportJson.read(json)), context.meters());
    }

    /** Sends the reports for this process's worker to its successor, which has the same name. It says if it took them. */
    void divert(Predicate<List<Report>> forward) {
        successor = Optional.of(forward);
    }

    /** Names the worker in this process, which is reached without a connection. */
    void beside(GroupMember worker) {
        self = Optional.of(worker);
        status.beside(worker);
    }

    void onTables(Changes<RoutingTable> changes) {
        tables.apply(changes);
    }

    void accept(List<Report> reports) {
        tables.admit(reports);
        proxy.accept(reports);
    }

    private Set<String> deliverHere(List<Report> reports) {
        if (successor.isEmpty()) {
            return local.orElseThrow().accept(reports);
        }
        return successor.get().test(reports)
                ? Set.of()
                : reports.stream().map(Report::service).collect(Collectors.toSet());
    }

    private Link dial(GroupMember worker) {
        if (self.equals(Optional.of(worker))) {
            return Link.local(local.orElseThrow(), this::deliverHere);
        }
        return new GrpcLink(context.channels().to(HostPort.parse("the address of " + worker.name(), worker.address())));
    }
}
