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
import io.evenkeel.transport.listen.Binding;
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
    private static final Duration FLUSH_PATIENCE = Duration.ofSeconds(2);

    private final Commons commons;
    private final Optional<Owner> local;
    private final StatusRole status;
    private final Proxy proxy;
    private final TableCache tables = new TableCache();
    private volatile Optional<GroupMember> self = Optional.empty();
    private volatile Optional<Predicate<List<Report>>> successor = Optional.empty();

    ProxyRole(Commons commons, Optional<Owner> local, Optional<Witness> witness) {
        this.commons = commons;
        this.local = local;
        status = new StatusRole(commons, tables, witness);
        proxy = new Proxy(
                this::dial,
                Proxy.MAX_WAITING,
                System::nanoTime,
                commons.lifetime().scheduler("forward", 2),
                commons.meters());
    }

    List<Route> routes() {
        return Stream.of(
                        new ReportRoutes(this::accept).all(),
                        new ServiceRoutes(tables, commons.db().tables(), proxy).all(),
                        status.routes())
                .flatMap(List::stream)
                .toList();
    }

    /** Call before any listener opens, so that it is closed after they are, and still follows owners as it flushes. */
    void followWorkers() {
        Runnable read = commons.readiness().await("the list of workers has not been read");
        commons.lifetime().own(commons.db().group(Commons.WORKERS).watch(roster -> {
            proxy.onRoster(roster);
            status.onRoster(roster);
            read.run();
        }));
        commons.lifetime().own(() -> proxy.close(FLUSH_PATIENCE));
    }

    GrpcListener listen(Binding binding) {
        ReportingService reporting = new ReportingService(
                reports -> {
                    GrpcAccess.requireReportFor(reports);
                    accept(reports);
                },
                commons.maxStreams());
        List<ServerServiceDefinition> services = new ArrayList<>(List.of(reporting.bindService()));
        local.ifPresent(worker -> services.add(new OwnerService(worker, GrpcAccess::requireReportFor).bindService()));
        status.inspection().ifPresent(services::add);
        String describe = ServiceOwnerGrpc.getDescribeMethod().getFullMethodName();
        return new GrpcListener(
                commons.sockets(),
                binding,
                commons.gate(),
                GrpcProbes.addTo(
                        new GrpcListener.Offer(
                                services,
                                method -> method.equals(describe) || Inspection.has(method) ? Right.READ : Right.REPORT,
                                Limits.REPORT_REQUEST_BYTES,
                                reporting::streamEnds),
                        commons.serving()),
                commons.calls());
    }

    UdpListener listenForDatagrams(Binding binding) {
        return new UdpListener(commons.sockets(), binding, json -> accept(ReportJson.read(json)), commons.meters());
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
        return new GrpcLink(commons.channels().to(HostPort.parse("the address of " + worker.name(), worker.address())));
    }
}
