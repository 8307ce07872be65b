package io.evenkeel.lab.performance.push;

import com.google.common.util.concurrent.MoreExecutors;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.core.xds.XdsServer;
import io.evenkeel.db.Changes;
import io.evenkeel.db.Stored;
import io.evenkeel.lab.performance.load.Services;
import io.evenkeel.transport.access.AccessControl;
import io.evenkeel.transport.access.AccessOptions;
import io.evenkeel.transport.access.CredentialOptions;
import io.evenkeel.transport.access.CredentialReloader;
import io.evenkeel.transport.access.Right;
import io.evenkeel.transport.listen.GrpcListener;
import io.evenkeel.transport.listen.ListenAddress;
import io.evenkeel.transport.listen.Sockets;
import io.grpc.ServerServiceDefinition;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/** A worker's xDS server and listener, fed from standard input in place of the routing DB, which the others lack too. */
public final class EvenkeelContender {
    private EvenkeelContender() {}

    public static void main(String[] args) throws IOException {
        Feed feed = Feed.of(args);
        MeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        AtomicLong revision = new AtomicLong();
        ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
        Sockets sockets = new Sockets(Map.of());
        XdsServer xds = new XdsServer(
                "local",
                revision::get,
                Integer.MAX_VALUE,
                sockets::currentLoop,
                (delay, task) -> {
                    var unused = timer.schedule(task, delay.toNanos(), TimeUnit.NANOSECONDS);
                },
                meters);
        listen(feed, sockets, meters, xds.services());
        feed.play(generations -> {
            long at = revision.incrementAndGet();
            Map<String, Stored<RoutingTable>> tables = new HashMap<>();
            generations.forEach((service, generation) ->
                    tables.put(Services.name(service), new Stored<>(table(feed, service, generation), at)));
            xds.apply(new Changes<>("0123456789abcdef", at, tables, Set.of(), Map.of()));
        });
    }

    static void listen(Feed feed, Sockets sockets, MeterRegistry meters, List<ServerServiceDefinition> services) {
        CredentialReloader reloader = new CredentialReloader(meters);
        AccessControl accessControl =
                new AccessOptions().load(new CredentialOptions().load(reloader), reloader, meters);
        var unused = new GrpcListener(
                sockets,
                ListenAddress.of("--xds", new HostPort("127.0.0.1", feed.port()), accessControl, false),
                accessControl,
                new GrpcListener.Offer(services, method -> Right.READ, 1 << 20, List::of),
                MoreExecutors.directExecutor());
    }

    private static RoutingTable table(Feed feed, int service, int generation) {
        return new RoutingTable(
                Services.name(service),
                ClientSettings.DEFAULTS,
                IntStream.range(0, feed.endpoints())
                        .mapToObj(i -> new Endpoint(
                                Address.parse(Feed.ip(service, i) + ":8080"),
                                "",
                                "a",
                                Map.of(),
                                Feed.weight(generation, i),
                                Endpoint.State.ACTIVE,
                                Map.of(),
                                1))
                        .toList());
    }
}
