package io.evenkeel.control;

import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Load;
import io.evenkeel.api.Metric;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.ServiceConfig.Discovery;
import io.evenkeel.control.membership.ReportResult;
import io.evenkeel.control.strategy.Strategies;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** A balancer on a fake clock, with endpoints that go by number. */
final class Rig {
    static final String SERVICE = "checkout";
    static final long INTERVAL = ServiceConfig.DEFAULT_INTERVAL.toNanos();
    static final Map<String, Double> PID = Map.of("pid", 100.0);
    static final Discovery BY_REPORT = new Discovery.ByReport();
    static final Discovery LISTED = new Discovery.Fixed(List.of());

    /** The load of an endpoint of capacity 1 at an equal share. */
    static final double BUSY = 0.7;

    final ServiceConfig config;
    Balancer balancer;

    /** It starts just short of overflow, as a monotonic clock may. */
    long now = Long.MAX_VALUE - 7 * INTERVAL;

    Round last;

    Rig() {
        this(config(BY_REPORT, PID), Strategies.builtIn(), null);
    }

    Rig(Discovery discovery, Map<String, Double> strategy) {
        this(config(discovery, strategy), Strategies.builtIn(), null);
    }

    Rig(ServiceConfig config, Strategies strategies, RoutingTable published) {
        this.config = config;
        balancer = new Balancer(config, strategies, published, now);
    }

    static ServiceConfig config(Discovery discovery, Map<String, Double> strategy, Metric... metrics) {
        ServiceConfig defaults = ServiceConfig.defaults(SERVICE);
        return new ServiceConfig(
                SERVICE,
                discovery,
                strategy,
                metrics.length == 0 ? defaults.metrics() : Set.of(metrics),
                defaults.interval(),
                defaults.expireAfter(),
                defaults.slowStart(),
                defaults.clients());
    }

    static ServiceConfig withAffinity(ServiceConfig config, boolean on) {
        ClientSettings clients = config.clients();
        return new ServiceConfig(
                SERVICE,
                config.discovery(),
                config.strategy(),
                config.metrics(),
                config.interval(),
                config.expireAfter(),
                config.slowStart(),
                new ClientSettings(
                        clients.picker(),
                        clients.subset(),
                        on,
                        clients.datacenters(),
                        clients.level(),
                        clients.cluster()));
    }

    static Address address(int endpoint) {
        return Address.parse("10.0." + endpoint / 250 + "." + (endpoint % 250 + 1) + ":80");
    }

    static Load cpu(double cpu) {
        return new Load(cpu, null, null, null, null, null);
    }

    static List<DiscoveredEndpoint> listed(double... weights) {
        return IntStream.range(0, weights.length)
                .mapToObj(i -> new DiscoveredEndpoint(address(i), "", "", Map.of(), weights[i]))
                .toList();
    }

    ReportResult report(int endpoint, Load load) {
        return balancer.report(Report.of(SERVICE, address(endpoint), load), now);
    }

    ReportResult report(int endpoint, Load load, boolean draining, Instant time) {
        return balancer.report(new Report(SERVICE, address(endpoint), "", "", "", load, draining, time), now);
    }

    void resume(ServiceConfig current) {
        balancer = Balancer.resume(current, Strategies.builtIn(), last.table(), balancer.checkpoint(now), now)
                .orElseThrow();
    }

    Round refresh() {
        last = balancer.round(now);
        return last;
    }

    /** Lets time pass, and runs rounds as a worker would. One that is due at the very end is left to the caller. */
    void pass(long nanos) {
        long end = now + nanos;
        for (long wait; (wait = balancer.untilDue(now).toNanos()) < end - now; ) {
            now += wait;
            refresh();
        }
        now = end;
    }

    /** In each round the first {@code endpoints} report, but for those whose load is null. */
    void play(int rounds, int endpoints, IntFunction<Load> loads) {
        for (int round = 0; round < rounds; round++) {
            pass(INTERVAL);
            for (int i = 0; i < endpoints; i++) {
                Load load = loads.apply(i);
                if (load != null) {
                    report(i, load);
                }
            }
            refresh();
        }
    }

    /** Closes the loop around endpoints of these capacities. */
    void balance(int rounds, double... capacities) {
        play(rounds, capacities.length, i -> cpu(BUSY * share(i) / capacities[i]));
    }

    /** Its weight over the mean; 1 before it has any. */
    double share(int endpoint) {
        return last == null || last.table() == null || row(endpoint) == null ? 1 : weight(endpoint) / 1e4;
    }

    Endpoint row(int endpoint) {
        Address address = address(endpoint);
        return last.table().endpoints().stream()
                .filter(row -> row.address().equals(address))
                .findAny()
                .orElse(null);
    }

    int weight(int endpoint) {
        return row(endpoint).weight();
    }

    List<Integer> weights() {
        return last.table().endpoints().stream().map(Endpoint::weight).toList();
    }
}
