package io.evenkeel.control.simulation;

import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Load;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.ServiceStatus;
import io.evenkeel.control.Balancer;
import io.evenkeel.control.Strategies;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Balancer} with the default settings, in a loop with a model fleet. One seed gives every strategy the same
 * fleet and the same noise.
 */
public final class Simulation {
    private static final String SERVICE = "simulated";
    private static final long INTERVAL = ServiceConfig.DEFAULT_INTERVAL.toNanos();
    private static final int SWING_ROUNDS = 60;

    private final Scenario scenario;
    private final SplittableRandom random;
    private final List<ModelServer> servers = new ArrayList<>();
    private final Layout layout;
    private final ModelClients clients;
    private final double firstDemand;
    private final Balancer balancer;

    /** The tables of the last few rounds. Clients act on the oldest. */
    private final Deque<RoutingTable> onTheirWay = new ArrayDeque<>();

    private RoutingTable table = new RoutingTable(SERVICE, ClientSettings.DEFAULTS, List.of());
    private RoutingTable inUse = table;

    /** Null when it must be worked out again. */
    private ModelClients.@Nullable Split split;

    private Map<String, Double> strategy;
    private boolean zoneAffinity;
    private double[] weights;
    private double demand;
    private int round;

    public Simulation(Scenario scenario, Strategies strategies, Map<String, Double> strategy, long seed) {
        this.scenario = scenario;
        random = new SplittableRandom(seed);
        int count = scenario.servers().count();
        for (int i = 0; i < count; i++) {
            servers.add(new ModelServer(scenario, i, random));
        }
        layout = new Layout(count, scenario.routing().zones());
        clients = scenario.routing().equals(Scenario.Routing.NONE)
                ? new RandomClients(scenario.clients(), layout, random)
                : new RoutedClients(scenario, layout, random);
        this.strategy = strategy;
        zoneAffinity = scenario.routing().zoneAffinity();
        holdBackJoiners();
        firstDemand = scenario.clients().utilization()
                * servers.stream()
                        .filter(ModelServer::isPresent)
                        .mapToDouble(ModelServer::capacity)
                        .sum();
        demand = firstDemand;
        weights = new double[count];
        balancer = new Balancer(config(), strategies, null, 0);
        for (int i = 0; i < count; i++) {
            if (servers.get(i).isPresent()) {
                balancer.report(report(i, Load.NONE), 0);
            }
        }
        publish(0);
    }

    /** Changes the blend, as an edit of the service's file would. */
    public void blend(Map<String, Double> next) {
        strategy = next;
        balancer.configure(config(), now());
    }

    /** Likewise. */
    public void zoneAffinity(boolean on) {
        zoneAffinity = on;
        balancer.configure(config(), now());
    }

    public ServiceStatus status() {
        return balancer.summary(now());
    }

    /** Plays one round: events, then traffic, then reports, then the control step. */
    public Frame step() {
        scenario.events().stream().filter(event -> event.at() == round).forEach(this::apply);
        double[] newest = weights;
        ModelClients.Split requests = route();
        double[] shares = requests.byEndpoint();
        round++;
        double traffic = demand * (1 + scenario.clients().swing() * Math.sin(2 * Math.PI * round / SWING_ROUNDS));
        double[] cpu = new double[servers.size()];
        for (int i = 0; i < cpu.length; i++) {
            ModelServer server = servers.get(i);
            cpu[i] = server.isPresent() ? server.serve(traffic * shares[i]) : Double.NaN;
            if (server.isReporting() && (round + i) % scenario.reports().every() == 0) {
                balancer.report(report(i, server.report(random)), now());
            }
        }
        boolean published = false;
        // A round waits a little for a missing report, so it may fall between one batch and the next.
        for (long at = now(); (at += balancer.untilDue(at).toNanos()) < now() + INTERVAL; ) {
            published |= publish(at);
        }
        return new Frame(newest, shares, cpu, requests.crossing(), published);
    }

    Scenario scenario() {
        return scenario;
    }

    @SuppressWarnings("ReferenceEquality") // A table is the same object until it changes.
    private ModelClients.Split route() {
        onTheirWay.addLast(table);
        RoutingTable oldest =
                onTheirWay.size() > scenario.clients().delay() ? onTheirWay.remove() : onTheirWay.element();
        if (split == null || oldest != inUse) {
            inUse = oldest;
            split = clients.split(inUse, endpoint -> servers.get(endpoint).isPresent());
        }
        return split;
    }

    private Report report(int endpoint, Load load) {
        return new Report(SERVICE, layout.address(endpoint), "", layout.zoneOf(endpoint), "", load, false, null);
    }

    private boolean publish(long now) {
        RoutingTable next = balancer.round(now).table();
        if (next == null || next.equals(table)) {
            return false;
        }
        table = next;
        weights = layout.weights(next);
        return true;
    }

    private long now() {
        return round * INTERVAL;
    }

    private void apply(Scenario.Event event) {
        split = null;
        switch (event.kind()) {
            case DEMAND -> demand = firstDemand * event.value();
            case CROWD -> clients.crowd(event.first(), event.value());
            default -> affectedBy(event).forEach(server -> server.undergo(event.kind(), event.value()));
        }
    }

    /** An endpoint is absent at first if it joins before it ever leaves. */
    private void holdBackJoiners() {
        Set<ModelServer> decided = new HashSet<>();
        scenario.events().stream()
                .filter(event -> event.kind() == Scenario.Kind.JOIN || event.kind() == Scenario.Kind.LEAVE)
                .sorted(Comparator.comparingInt(Scenario.Event::at))
                .forEach(event -> {
                    for (ModelServer server : affectedBy(event)) {
                        if (decided.add(server) && event.kind() == Scenario.Kind.JOIN) {
                            server.undergo(Scenario.Kind.LEAVE, 0);
                        }
                    }
                });
    }

    private List<ModelServer> affectedBy(Scenario.Event event) {
        return servers.subList(event.first(), event.first() + event.count());
    }

    private ServiceConfig config() {
        ServiceConfig defaults = ServiceConfig.defaults(SERVICE);
        ClientSettings settings = defaults.clients().withZoneAffinity(zoneAffinity);
        int subset = scenario.routing().subset();
        return new ServiceConfig(
                SERVICE,
                defaults.discovery(),
                strategy,
                scenario.metrics(),
                defaults.interval(),
                defaults.expireAfter(),
                defaults.slowStart(),
                subset > 0 ? settings.withSubset(subset) : settings);
    }
}
