package io.evenkeel.app.server;

import io.evenkeel.api.HostPort;
import io.evenkeel.config.Aggregator;
import io.evenkeel.config.file.ListedLimit;
import io.evenkeel.db.GroupMember;
import io.evenkeel.transport.http.Route;
import io.evenkeel.transport.listen.Listener;
import io.evenkeel.transport.process.Lifetime;
import io.evenkeel.transport.process.Systemd;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One process of {@code serve}, {@code worker}, {@code proxy} or {@code aggregator}. It starts in the order store, roles,
 * listeners, ownership, and stops in the reverse: services are handed over first, then the listeners drain, then what was
 * accepted is delivered.
 *
 * <p>It stops when its lifetime ends. Any step of the start that fails throws on the starting thread, and the owner of
 * the lifetime ends it in the same way.
 */
public final class ServerProcess {
    private static final Logger LOG = LoggerFactory.getLogger(ServerProcess.class);

    final ProcessContext context;
    private final Optional<WorkerRole> worker;
    private final HttpRole http;
    private final GroupMember self;

    /** Returns once the listeners are open, which may be before the store answers; or once a predecessor has left. */
    public ServerProcess(Roles roles, Lifetime lifetime) throws InterruptedException {
        context = new ProcessContext(roles, lifetime);
        worker = roles.worker().map(options -> new WorkerRole(context, options));
        Optional<ProxyRole> proxy = roles.proxy().map(options -> new ProxyRole(context, worker, roles));
        self = ProcessIdentity.of(roles, context.listeners);
        worker.ifPresent(role -> proxy.orElseThrow().setLocalWorker(self));
        Optional<Aggregator> aggregator = openAggregator(roles);
        context.diagnostics.start(self, aggregator);
        http = new HttpRole(context, roles, proxy, settings -> {
            proxy.ifPresent(role -> context.fleet.requireRoomFor(settings));
            aggregator.ifPresent(role -> role.requireRoomFor(settings));
        });
        // A takeover that fails must have changed nothing, so a successor starts from the settings that it finds.
        boolean inherits = context.takeover.hasPredecessor()
                && context.takeover.inheritedStore().equals(context.embeddedStore);
        if (!inherits) {
            aggregator.ifPresent(Aggregator::begin);
        }
        // A service that has a file must never run on the defaults.
        context.readiness.require(
                "the service files have not been stored",
                aggregator
                        .map(inherits ? Aggregator::storeRead : Aggregator::ready)
                        .orElse(CompletableFuture.completedFuture(null))
                        .thenRunAsync(() -> worker.ifPresent(WorkerRole::followSettings)));
        lifetime.own(this::stop);
        context.takeover.takeCharge(new ServerTakeover(context, worker, proxy, self));
        if (inherits) {
            aggregator.ifPresent(Aggregator::begin);
        }
        proxy.ifPresent(ProxyRole::keepTables);
        // After a takeover, so that no upload comes to the shared socket for a process that does not accept on it.
        http.offerUploads(self);
    }

    /** Blocks until the routing DB has been read and a worker owns its services, however long the store is away. */
    public void becomeReady() throws InterruptedException {
        if (!context.takeover.tookOver()) {
            context.readiness.await();
            worker.ifPresent(role -> role.join(self));
            context.readiness.await();
        }
        context.readiness.serving().complete(null);
        Systemd.announce();
        LOG.info("{} is ready in datacenter {}: {}", self.name(), context.options.datacenter, context.listeners);
    }

    /** Returns when another process has taken over, which without {@code --takeover} is never. */
    public void awaitSuccessor() {
        context.takeover.replaced().join();
    }

    /** Where the listener of {@code --xds}, {@code --reports}, {@code --udp} or {@code --http} is. */
    public HostPort address(String flag) {
        return context.listeners.address(flag);
    }

    /** What {@code --http} serves. */
    public List<Route> routes() {
        return http.routes();
    }

    private Optional<Aggregator> openAggregator(Roles roles) {
        ListedLimit limit = ListedLimit.of(context.sockets.memory().fleet().limit(), worker.isPresent());
        return roles.aggregator()
                .map(flags -> flags.options(self.name(), roles.data().orElse(Roles.DEFAULT_DATA)))
                .map(options ->
                        Aggregator.open(options, context.parser, limit, context.db, Clock.systemUTC(), context.meters))
                .map(context.beforeDrain::own);
    }

    private void stop() throws InterruptedException {
        boolean replaced = context.takeover.replaced().isDone();
        if (!replaced) {
            // Otherwise a probe asks about an address that the successor serves.
            context.readiness.stopping();
        }
        context.takeover.refuseSuccessors();
        context.beforeDrain.close();
        // The clients of a lone `serve` have nowhere to go, and keeping them only delays its restart.
        Duration period = replaced || context.options.store.isGiven() ? context.options.drain : Duration.ZERO;
        context.listeners.drain(new Listener.Drain(period, replaced));
        context.takeover.awaitPredecessor(context.options.drain.plus(Listener.GRACE));
    }
}
