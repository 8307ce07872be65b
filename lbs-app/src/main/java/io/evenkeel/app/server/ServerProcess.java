package io.evenkeel.app.server;

import io.evenkeel.api.HostPort;
import io.evenkeel.app.admin.api.DrainRoutes;
import io.evenkeel.app.admin.config.ConfigRoutes;
import io.evenkeel.app.admin.dashboard.DashboardRoutes;
import io.evenkeel.app.admin.inspect.Witness;
import io.evenkeel.config.Aggregator;
import io.evenkeel.config.file.ServiceFileParser;
import io.evenkeel.control.strategy.Strategies;
import io.evenkeel.core.control.Strategy;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.transport.access.Credentials;
import io.evenkeel.transport.access.AccessControl;
import io.evenkeel.transport.access.CredentialReloader;
import io.evenkeel.transport.http.ProbeRoutes;
import io.evenkeel.transport.http.Route;
import io.evenkeel.transport.http.Router;
import io.evenkeel.transport.listen.ListenAddress;
import io.evenkeel.transport.listen.GrpcDialer;
import io.evenkeel.transport.listen.HttpListener;
import io.evenkeel.transport.listen.Listener;
import io.evenkeel.transport.listen.Sockets;
import io.evenkeel.transport.process.Failure;
import io.evenkeel.transport.process.Lifetime;
import io.evenkeel.transport.process.Systemd;
import io.evenkeel.transport.takeover.Predecessor;
import io.evenkeel.transport.takeover.TakeoverSocket;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One running process. It starts in the order store, roles, listeners, ownership, and stops in the reverse: services are
 * handed over first, then the listeners drain, then what was accepted is delivered.
 */
public final class ServerProcess implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ServerProcess.class);
    private static final int HTTP_THREADS = 32;
    private static final int HTTP_QUEUE = 10_000;

    private final Roles plan;
    private final Lifetime lifetime = new Lifetime();
    private final Lifetime duties = new Lifetime();
    private final Listeners listeners = new Listeners(lifetime);
    private final PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final List<Route> routes = new ArrayList<>();
    private final CompletableFuture<Void> ready = new CompletableFuture<>();
    private volatile Optional<ServerTakeover> handover = Optional.empty();
    private volatile boolean stopping;
    private boolean closed;

    private ServerProcess(Roles plan) {
        this.plan = plan;
    }

    /** Returns once the listeners are open, which may be before the store answers; or once a predecessor has left. */
    public static ServerProcess start(Roles plan) {
        ServerProcess node = new ServerProcess(plan);
        try {
            node.wire();
            return node;
        } catch (RuntimeException e) {
            node.abandon();
            throw e;
        } catch (InterruptedException e) {
            node.abandon();
            Thread.currentThread().interrupt();
            throw new Failure("interrupted while starting", e);
        }
    }

    /** Where the listener of {@code --xds}, {@code --reports}, {@code --udp} or {@code --http} is. */
    public HostPort address(String flag) {
        return listeners.address(flag);
    }

    /** What {@code --http} serves. */
    public List<Route> routes() {
        return List.copyOf(routes);
    }

    public CompletableFuture<Void> ready() {
        return ready.copy();
    }

    /** Completes when a successor serves. Close this one then. */
    public CompletableFuture<Void> replaced() {
        return handover.map(ServerTakeover::replaced).orElseGet(CompletableFuture::new);
    }

    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        boolean succeeded = replaced().isDone();
        // A probe asks about the address, which the successor serves.
        stopping = !succeeded;
        handover.ifPresent(ServerTakeover::stopping);
        duties.close();
        // The clients of a lone `serve` have nowhere to go, and keeping them only delays its restart.
        Duration period = succeeded || plan.process().store.isGiven() ? plan.process().drain : Duration.ZERO;
        try {
            listeners.drain(new Listener.Drain(period, succeeded));
            if (handover.isPresent()) {
                handover.get().awaitPredecessor(plan.process().drain);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        lifetime.close();
    }

    private void abandon() {
        duties.close();
        lifetime.close();
    }

    private void wire() throws InterruptedException {
        ProcessOptions process = plan.process();

        CredentialReloader reloader = new CredentialReloader(meters);
        Credentials credentials = process.credentials.load(reloader).expecting(Optional.ofNullable(process.serverName));
        AccessControl accessControl = process.accessControl.load(credentials, reloader, meters);
        ListenAddress http = bind("--http", process.http, accessControl);
        Optional<ListenAddress> reports = plan.proxy().map(options -> bind("--reports", options.reports, accessControl));
        Optional<ListenAddress> xds = plan.worker().map(options -> bind("--xds", options.xds, accessControl));
        Optional<ListenAddress> udp = plan.proxy()
                .map(options -> options.udp)
                .map(address -> ListenAddress.unguarded("--udp", address, process.insecure));
        Strategies strategies = new Strategies(ServiceLoader.load(Strategy.class));
        ServiceFileParser parser = new ServiceFileParser(strategies.names());

        Optional<TakeoverSocket> socket =
                Optional.ofNullable(process.takeover).map(TakeoverSocket::new).map(lifetime::own);
        Optional<Predecessor> predecessor = socket.isEmpty()
                ? Optional.empty()
                : Predecessor.call(socket.get(), plan.role()).map(lifetime::own);
        Sockets sockets =
                lifetime.own(new Sockets(predecessor.map(Predecessor::sockets).orElse(Map.of())));
        sockets.meter(meters);
        OpenStore store = OpenStore.open(plan, predecessor.flatMap(Predecessor::embeddedStore), meters);
        RoutingDb db = lifetime.own(store.db());
        Executor calls = lifetime.scheduler("call", Runtime.getRuntime().availableProcessors());
        ProcessContext context = new ProcessContext(
                process.datacenter,
                db,
                new GrpcDialer(credentials, calls),
                sockets,
                accessControl,
                reloader,
                process.maxStreams,
                calls,
                lifetime,
                duties,
                new Readiness(),
                ready(),
                meters);
        Optional<WorkerRole> worker = plan.worker().map(options -> new WorkerRole(context, options, strategies));
        Optional<Witness> witness = worker.map(role ->
                role.witness(() -> predecessor.filter(Predecessor::isPresent).isPresent()));
        Optional<ProxyRole> proxy =
                reports.map(binding -> new ProxyRole(context, worker.map(WorkerRole::owner), witness));
        proxy.ifPresent(role -> follow(context, role, worker));

        xds.ifPresent(binding -> listeners.open(binding, worker.orElseThrow()::listen));
        reports.ifPresent(binding -> listeners.open(binding, proxy.orElseThrow()::listen));
        udp.ifPresent(binding -> listeners.open(binding, proxy.orElseThrow()::listenForDatagrams));
        routes.addAll(new ProbeRoutes(() -> obstacle(context), meters).all());
        routes.addAll(new ConfigRoutes(db, parser, Clock.systemUTC()).routes());
        routes.addAll(new DrainRoutes(db).all());
        routes.addAll(DashboardRoutes.all());
        proxy.ifPresent(role -> routes.addAll(role.routes()));
        UploadRole uploads = new UploadRole(context, plan, credentials);
        Executor handlers = lifetime.bounded("http", HTTP_THREADS, HTTP_QUEUE);
        listeners.open(
                http,
                binding -> new HttpListener(sockets, binding, accessControl, new Router(routes), uploads.intake(), handlers));

        GroupMember self = worker.isPresent()
                ? ProcessIdentity.ofWorker(
                        plan, reports.orElseThrow(), address("--reports").port())
                : ProcessIdentity.ofOther(plan);
        worker.ifPresent(role -> proxy.orElseThrow().beside(self));
        var unused = aggregate(self.name(), parser, context)
                .thenRunAsync(() -> worker.ifPresent(WorkerRole::followSettings));

        long period = CredentialReloader.PERIOD.toMillis();
        var unusedReloading =
                lifetime.scheduler("reload", 1).scheduleWithFixedDelay(reloader, period, period, TimeUnit.MILLISECONDS);
        List.of(
                        new JvmMemoryMetrics(),
                        new JvmThreadMetrics(),
                        new FileDescriptorMetrics(),
                        new ProcessorMetrics(),
                        new UptimeMetrics())
                .forEach(binder -> binder.bindTo(meters));

        handover = socket.map(path -> new ServerTakeover(
                path, plan.role(), predecessor, new ServerTakeover.Parts(context, worker, proxy, store.embedded())));
        CompletableFuture<Void> serving = context.readiness().whenReady();
        if (predecessor.isPresent()) {
            handover.orElseThrow().takeOver(serving, self, () -> ready.complete(null));
        }
        // After a takeover, so that no upload comes to the shared socket for a process that does not accept on it.
        uploads.open(http, address("--http"), self);
        if (predecessor.isEmpty() && worker.isPresent()) {
            serving = serving.thenComposeAsync(informed -> worker.get().join(self));
        }
        handover.ifPresent(ServerTakeover::publish);
        var unusedAnnouncing = serving.thenRunAsync(() -> {
            ready.complete(null);
            Systemd.announce();
            LOG.info("{} is ready in datacenter {}: {}", self.name(), process.datacenter, listeners);
        });
    }

    private ListenAddress bind(String flag, HostPort address, AccessControl accessControl) {
        ListenAddress binding = ListenAddress.of(flag, address, accessControl, plan.process().insecure);
        if (!binding.isLoopback() && accessControl.authenticates() && !accessControl.encrypts()) {
            LOG.warn(
                    "{} {} has no TLS, so tokens cross the network in clear; add --tls-cert and --tls-key",
                    flag,
                    address);
        }
        return binding;
    }

    /** One watch serves every reader of tables, so each table is fetched and decoded once. */
    private void follow(ProcessContext context, ProxyRole proxy, Optional<WorkerRole> worker) {
        Runnable read = context.readiness().await("the routing tables have not been read");
        lifetime.own(context.db().tables().watch(changes -> {
            worker.ifPresent(role -> role.onTables(changes));
            proxy.onTables(changes);
            read.run();
        }));
        proxy.followWorkers();
    }

    private CompletableFuture<Void> aggregate(String name, ServiceFileParser parser, ProcessContext context) {
        if (plan.aggregator().isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        Runnable stored = context.readiness().await("the service files have not been stored");
        Aggregator aggregator = duties.own(Aggregator.start(
                plan.aggregator().get().options(name, plan.data().orElse(Path.of("evenkeel-data"))),
                parser,
                context.db(),
                Clock.systemUTC(),
                meters));
        return aggregator.ready().thenRun(stored);
    }

    private Optional<String> obstacle(ProcessContext context) {
        if (stopping) {
            return Optional.of("this process is stopping");
        }
        return ready.isDone()
                ? Optional.empty()
                : context.obstacle().or(() -> Optional.of("this process has not registered"));
    }
}
