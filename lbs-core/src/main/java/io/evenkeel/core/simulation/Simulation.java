package io.evenkeel.core.simulation;

import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Load;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.core.control.Balancer;
import io.evenkeel.core.control.Strategies;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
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
    private final List<Address> addresses = new ArrayList<>();
    private final Map<Address, Integer> numbers = new HashMap<>();
    private final ModelClients clients;
    private final double firstDemand;
    private final Balancer balancer;

    /** The weights of the last few rounds. Clients act on the oldest. */
    private final Deque<double[]> onTheirWay = new ArrayDeque<>();

    private @Nullable RoutingTable table;
    private double[] weights;
    private double demand;
    private int round;

    public Simulation(Scenario scenario, Strategies strategies, Map<String, Double> strategy, long seed) {
        this.scenario = scenario;
        random = new SplittableRandom(seed);
        int count = scenario.servers().count();
        for (int i = 0; i < count; i++) {
            servers.add(new ModelServer(scenario, i, random));
            addresses.add(Address.parse("10." + (i >> 16) + "." + (i >> 8 & 255) + "." + (i & 255) + ":8080"));
            numbers.put(addresses.get(i), i);
        }
        clients = new ModelClients(scenario.clients(), count, random);
        holdBackJoiners();
        firstDemand = scenario.clients().utilization()
                * servers.stream()
                        .filter(ModelServer::isPresent)
                        .mapToDouble(ModelServer::capacity)
                        .sum();
        demand = firstDemand;
        weights = new double[count];
        balancer = new Balancer(config(strategy), strategies, null, 0);
        for (int i = 0; i < count; i++) {
            if (servers.get(i).isPresent()) {
                balancer.report(Report.of(SERVICE, addresses.get(i), Load.NONE), 0);
            }
        }
        publish(0);
    }

    /** Changes the blend, as an edit of the service's file would. */
    public void blend(Map<String, Double> strategy) {
        balancer.configure(config(strategy), now());
    }

    /** Plays one round: events, then traffic, then reports, then the control step. */
    public Frame step() {
        scenario.events().stream().filter(event -> event.at() == round).forEach(this::apply);
        double[] newest = weights;
        onTheirWay.addLast(newest);
        double[] inUse = onTheirWay.size() > scenario.clients().delay() ? onTheirWay.remove() : onTheirWay.element();
        double[] reachable = new double[servers.size()];
        for (int i = 0; i < reachable.length; i++) {
            reachable[i] = servers.get(i).isPresent() ? inUse[i] : 0;
        }
        double[] shares = clients.split(reachable);
        round++;
        double traffic = demand * (1 + scenario.clients().swing() * Math.sin(2 * Math.PI * round / SWING_ROUNDS));
        double[] cpu = new double[servers.size()];
        for (int i = 0; i < cpu.length; i++) {
            ModelServer server = servers.get(i);
            cpu[i] = server.isPresent() ? server.serve(traffic * shares[i]) : Double.NaN;
            if (server.isReporting() && (round + i) % scenario.reports().every() == 0) {
                balancer.report(Report.of(SERVICE, addresses.get(i), server.report(random)), now());
            }
        }
        boolean published = false;
        // A round waits a little for a missing report, so it may fall between one batch and the next.
        for (long at = now(); (at += balancer.untilDue(at).toNanos()) < now() + INTERVAL; ) {
            published |= publish(at);
        }
        return new Frame(newest, shares, cpu, published);
    }

    Scenario scenario() {
        return scenario;
    }

    private boolean publish(long now) {
        RoutingTable next = balancer.round(now).table();
        if (next == null || next.equals(table)) {
            return false;
        }
        table = next;
        weights = new double[servers.size()];
        for (Endpoint endpoint : next.endpoints()) {
            weights[numbers.getOrDefault(endpoint.address(), -1)] = endpoint.weight();
        }
        return true;
    }

    private long now() {
        return round * INTERVAL;
    }

    private void apply(Scenario.Event event) {
        if (event.kind() == Scenario.Kind.DEMAND) {
            demand = firstDemand * event.value();
        }
        affectedBy(event).forEach(server -> server.undergo(event.kind(), event.value()));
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

    private ServiceConfig config(Map<String, Double> strategy) {
        ServiceConfig defaults = ServiceConfig.defaults(SERVICE);
        return new ServiceConfig(
                SERVICE,
                defaults.discovery(),
                strategy,
                scenario.metrics(),
                defaults.interval(),
                defaults.expireAfter(),
                defaults.slowStart(),
                defaults.clients());
    }
}
