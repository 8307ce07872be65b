package io.evenkeel.app.server;

import io.evenkeel.api.HostPort;
import io.evenkeel.app.admin.config.InstalledStrategies;
import io.evenkeel.config.file.ServiceFileParser;
import io.evenkeel.control.strategy.Strategies;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.proxy.FleetLimit;
import io.evenkeel.sources.prometheus.Query;
import io.evenkeel.transport.access.AccessControl;
import io.evenkeel.transport.access.CredentialReloader;
import io.evenkeel.transport.access.Credentials;
import io.evenkeel.transport.listen.GrpcDialer;
import io.evenkeel.transport.listen.GrpcListener;
import io.evenkeel.transport.listen.GrpcProbes;
import io.evenkeel.transport.listen.Sockets;
import io.evenkeel.transport.process.Lifetime;
import io.evenkeel.transport.takeover.EmbeddedStore;
import io.evenkeel.transport.takeover.ProcessTakeover;
import io.grpc.ManagedChannel;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;

/** What the roles of one process share. Everything that it opens belongs to the lifetime. */
final class ProcessContext {
    static final String WORKERS = "workers";

    final ProcessOptions options;
    final Lifetime lifetime;
    /** Owns what other processes take over, such as services. It ends before the listeners drain. */
    final Lifetime beforeDrain;

    final PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    final CredentialReloader reloader = new CredentialReloader(meters);
    final Credentials credentials;
    final AccessControl accessControl;
    final Strategies strategies;
    final ServiceFileParser parser;
    final ProcessTakeover takeover;
    final Sockets sockets;
    final FleetLimit fleet;
    final Listeners listeners;
    final Optional<EmbeddedStore> embeddedStore;
    final RoutingDb db;
    final Readiness readiness;
    final Diagnostics diagnostics;
    /** Runs the handlers of reports, none of which block. */
    final Executor calls;

    final GrpcDialer dialer;

    ProcessContext(Roles roles, Lifetime lifetime) throws InterruptedException {
        this.options = roles.process();
        this.lifetime = lifetime;
        // What the flags alone can refute comes first, so that a mistake disturbs no predecessor and no store.
        credentials = options.credentials.load(reloader).expecting(Optional.ofNullable(options.serverName));
        accessControl = options.access.load(credentials, reloader, meters);
        listeners = new Listeners(roles, accessControl, lifetime);
        strategies = InstalledStrategies.load();
        parser = new ServiceFileParser(strategies.names(), Query::parse);

        takeover = lifetime.own(new ProcessTakeover(options.takeover, roles.command(), meters));
        sockets = lifetime.own(new Sockets(takeover.inheritedSockets()));
        fleet = new FleetLimit(sockets.memory().fleet(), roles.worker().isPresent(), System::nanoTime);
        OpenStore store = OpenStore.open(roles, takeover.inheritedStore(), meters);
        embeddedStore = store.embedded();
        db = lifetime.own(store.db());
        beforeDrain = lifetime.own(new Lifetime());
        readiness = new Readiness(db::problem);
        calls = lifetime.scheduler("call", Runtime.getRuntime().availableProcessors());
        dialer = new GrpcDialer(credentials, calls);

        reloader.start(lifetime);
        sockets.meter(meters);
        diagnostics = new Diagnostics(this);
        List.of(
                        new JvmMemoryMetrics(),
                        new JvmThreadMetrics(),
                        new FileDescriptorMetrics(),
                        new ProcessorMetrics(),
                        new UptimeMetrics())
                .forEach(binder -> binder.bindTo(meters));
    }

    /** Serves the offer at the flag's address, with health checks and reflection. */
    void listenGrpc(String flag, GrpcListener.Offer offer, Executor handlers) {
        GrpcListener.Offer withProbes = GrpcProbes.addTo(offer, readiness.serving());
        listeners.open(flag, address -> new GrpcListener(sockets, address, accessControl, withProbes, handlers));
    }

    /** A new channel to a worker's {@code --reports}. */
    ManagedChannel dial(GroupMember worker) {
        return dialer.to(HostPort.parse("the address of " + worker.name(), worker.address()));
    }
}
