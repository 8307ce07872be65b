package io.evenkeel.app.roles;

import io.evenkeel.api.HostPort;
import io.evenkeel.app.access.Credentials;
import io.evenkeel.app.access.Gate;
import io.evenkeel.app.access.Reloader;
import io.evenkeel.app.api.DrainRoutes;
import io.evenkeel.app.api.ProbeRoutes;
import io.evenkeel.app.cli.Failure;
import io.evenkeel.app.config.ConfigRoutes;
import io.evenkeel.app.http.Route;
import io.evenkeel.app.http.Router;
import io.evenkeel.app.listen.Binding;
import io.evenkeel.app.listen.Channels;
import io.evenkeel.app.listen.HttpListener;
import io.evenkeel.config.Aggregator;
import io.evenkeel.config.file.ServiceFileParser;
import io.evenkeel.core.control.Strategies;
import io.evenkeel.core.control.Strategy;
import io.evenkeel.db.Member;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.zookeeper.DataFolderException;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.nio.file.Path;
import java.time.Clock;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One running process. It starts in the order store, roles, listeners, ownership, and stops in the reverse: services are
 * handed over first, then the listeners close, then what was accepted is delivered.
 */
public final class Node implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Node.class);
    private static final int HTTP_THREADS = 32;
    private static final int HTTP_QUEUE = 10_000;

    private final Plan plan;
    private final Lifetime lifetime = new Lifetime();
    private final Readiness readiness = new Readiness();
    private final PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final Map<String, HostPort> addresses = new LinkedHashMap<>();

    private Node(Plan plan) {
        this.plan = plan;
    }

    /** Returns once the listeners are open, which may be before the store answers. */
    static Node start(Plan plan) {
        Node node = new Node(plan);
        try {
            node.wire();
            return node;
        } catch (RuntimeException e) {
            node.close();
            throw e;
        }
    }

    /** Where the listener of {@code --xds}, {@code --reports} or {@code --http} is. */
    public HostPort address(String flag) {
        return Objects.requireNonNull(addresses.get(flag), flag);
    }

    public CompletableFuture<Void> ready() {
        return readiness.whenReady();
    }

    @Override
    public void close() {
        readiness.await("this process is stopping");
        lifetime.close();
    }

    private void wire() {
        ProcessOptions process = plan.process();
        Runnable started = readiness.await("this process is starting");
        Reloader reloader = new Reloader(meters);
        Credentials credentials = process.credentials.load(reloader);
        Gate gate = process.gate.load(credentials, reloader, meters);
        Binding http = bind("--http", process.http, gate);
        Optional<Binding> reports = plan.proxy().map(options -> bind("--reports", options.reports, gate));
        Optional<Binding> xds = plan.worker().map(options -> bind("--xds", options.xds, gate));
        Strategies strategies = new Strategies(ServiceLoader.load(Strategy.class));
        ServiceFileParser parser = new ServiceFileParser(strategies.names());

        RoutingDb db = lifetime.own(openStore());
        Executor calls = lifetime.scheduler("call", Runtime.getRuntime().availableProcessors());
        Commons commons = new Commons(
                process.datacenter,
                db,
                new Channels(credentials, calls),
                gate,
                reloader,
                process.maxStreams,
                calls,
                lifetime,
                readiness,
                meters);
        Optional<WorkerRole> worker = plan.worker().map(options -> new WorkerRole(commons, options, strategies));
        Optional<ProxyRole> proxy = reports.map(
                binding -> new ProxyRole(commons, worker.map(WorkerRole::owner), worker.map(WorkerRole::witness)));
        proxy.ifPresent(role -> follow(db, role, worker));

        worker.ifPresent(role -> addresses.put(
                "--xds", lifetime.own(role.listen(xds.orElseThrow())).address()));
        proxy.ifPresent(role -> addresses.put(
                "--reports", lifetime.own(role.listen(reports.orElseThrow())).address()));
        List<Route> routes = new ArrayList<>(new ProbeRoutes(() -> obstacle(db), meters).all());
        routes.addAll(new ConfigRoutes(db, parser, Clock.systemUTC()).routes());
        routes.addAll(new DrainRoutes(db).all());
        proxy.ifPresent(role -> routes.addAll(role.routes()));
        UploadRole uploads = new UploadRole(commons, plan, credentials);
        addresses.put(
                "--http",
                lifetime.own(new HttpListener(
                                http,
                                gate,
                                new Router(routes),
                                uploads.intake(),
                                lifetime.bounded("http", HTTP_THREADS, HTTP_QUEUE)))
                        .address());

        Member self = worker.isPresent()
                ? Identities.ofWorker(
                        plan, reports.orElseThrow(), address("--reports").port())
                : Identities.ofOther(plan);
        uploads.open(http, address("--http"), self);
        // Services with a file must never run on the defaults, so the worker waits for the files to be stored.
        var unused = aggregate(self.name(), parser, db)
                .thenRun(() -> worker.ifPresent(role -> {
                    proxy.orElseThrow().beside(self);
                    role.join(self);
                }));

        long period = Reloader.PERIOD.toMillis();
        var unusedReloading =
                lifetime.scheduler("reload", 1).scheduleWithFixedDelay(reloader, period, period, TimeUnit.MILLISECONDS);
        List.of(
                        new JvmMemoryMetrics(),
                        new JvmThreadMetrics(),
                        new FileDescriptorMetrics(),
                        new ProcessorMetrics(),
                        new UptimeMetrics())
                .forEach(binder -> binder.bindTo(meters));
        started.run();
        var unusedAnnouncing = ready().thenRun(() -> LOG.info(
                "{} is ready in datacenter {}: {}",
                self.name(),
                process.datacenter,
                addresses.entrySet().stream()
                        .map(listener -> listener.getKey() + " " + listener.getValue())
                        .collect(Collectors.joining(" "))));
    }

    private Binding bind(String flag, HostPort address, Gate gate) {
        Binding binding = Binding.of(flag, address, gate, plan.process().insecure);
        if (!binding.isLoopback() && gate.authenticates() && gate.tls().isEmpty()) {
            LOG.warn(
                    "{} {} has no TLS, so tokens cross the network in clear; add --tls-cert and --tls-key",
                    flag,
                    address);
        }
        return binding;
    }

    private RoutingDb openStore() {
        Optional<RoutingDb> external =
                plan.process().store.open(Optional.ofNullable(plan.process().compactAfter), meters);
        try {
            return external.isPresent()
                    ? external.get()
                    : RoutingDb.embedded(plan.data().orElseThrow(), meters);
        } catch (DataFolderException e) {
            throw new Failure(String.valueOf(e.getMessage()), e);
        }
    }

    /** One watch serves every reader of tables, so each table is fetched and decoded once. */
    private void follow(RoutingDb db, ProxyRole proxy, Optional<WorkerRole> worker) {
        Runnable read = readiness.await("the routing tables have not been read");
        lifetime.own(db.tables().watch(changes -> {
            worker.ifPresent(role -> role.onTables(changes));
            proxy.onTables(changes);
            read.run();
        }));
        proxy.followWorkers();
    }

    private CompletableFuture<Void> aggregate(String name, ServiceFileParser parser, RoutingDb db) {
        if (plan.aggregator().isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        Runnable stored = readiness.await("the service files have not been stored");
        Aggregator aggregator = lifetime.own(Aggregator.start(
                plan.aggregator().get().options(name, plan.data().orElse(Path.of("evenkeel-data"))),
                parser,
                db,
                Clock.systemUTC(),
                meters));
        return aggregator.ready().thenRun(stored);
    }

    private Optional<String> obstacle(RoutingDb db) {
        return readiness
                .obstacle()
                .map(obstacle ->
                        db.problem().isPresent() ? "the routing DB cannot be reached; the log says why" : obstacle);
    }
}
