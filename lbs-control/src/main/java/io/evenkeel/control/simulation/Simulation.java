package io.evenkeel.control.simulation;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Load;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.control.Balancer;
import io.evenkeel.control.simulation.Scenario.Event;
import io.evenkeel.control.simulation.Scenario.Kind;
import io.evenkeel.control.strategy.Strategies;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Balancer} with the default settings, in a loop with a model fleet. One seed gives every strategy the same
 * fleet and the same noise.
 */
public final class Simulation {
    private static final String SERVICE = "simulated";
    private static final String SHARD = "shard";
    private static final long INTERVAL = ServiceConfig.DEFAULT_INTERVAL.toNanos();

    private final Scenario scenario;
    private final List<Event> events;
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

    private double demand;
    private int round;

    public Simulation(Scenario scenario, Strategies strategies, Map<String, Double> strategy, long seed) {
        this(scenario, strategies, strategy, seed, scenario.servers().count());
    }

    /** Endpoints from number {@code running} on are absent until they {@link #start}. */
    Simulation(Scenario scenario, Strategies strategies, Map<String, Double> strategy, long seed, int running) {
        this.scenario = scenario;
        events = scenario.events().stream().flatMap(Simulation::inSteps).toList();
        random = new SplittableRandom(seed);
        for (int i = 0; i < scenario.servers().count(); i++) {
            servers.add(new ModelServer(scenario, i, random));
        }
        layout = new Layout(servers.size(), scenario.routing());
        if (isSharded()) {
            clients = new SubsetClients(scenario.routing().shards(), layout);
        } else {
            clients = scenario.routing().equals(Scenario.Routing.NONE)
                    ? new SubsetClients(scenario.clients(), layout, random)
                    : new RoutedClients(scenario, layout, random);
        }
        holdBackJoiners();
        IntStream.range(running, servers.size()).forEach(this::stop);
        firstDemand = scenario.clients().utilization() * capacity();
        demand = firstDemand;
        balancer = new Balancer(config(scenario, strategy), strategies, null, 0);
        balancer.shards(IntStream.range(0, scenario.routing().shards().size())
                .mapToObj(Simulation::labels)
                .collect(Collectors.toSet()));
        list();
        present().forEach(i -> report(i, Load.NONE, false));
        publish(0);
    }

    /** Plays one round: events, then traffic, then reports, then the control step. */
    public Frame step() {
        boolean published = play();
        double[] cpu = servers.stream()
                .mapToDouble(server -> server.isPresent() ? server.busy() : Double.NaN)
                .toArray();
        ModelClients.Split requests = Objects.requireNonNull(split);
        return new Frame(
                layout, requests.byEndpoint(), cpu, i -> servers.get(i).isSick(), requests.crossing(), published);
    }

    /** A {@link #step} without its frame. Returns whether it led to a new table. */
    @CanIgnoreReturnValue
    boolean play() {
        return serve(beginRound());
    }

    /** Has the round's events happen, and returns its own clients' demand. {@link #serve} comes next. */
    double beginRound() {
        List<Event> due = events.stream().filter(event -> event.at() == round).toList();
        due.forEach(this::apply);
        route();
        double traffic = demand * scenario.clients().demandIn(round);
        round++;
        due.forEach(this::announce);
        return traffic;
    }

    /** Ends the round with this much traffic, and returns whether that led to a new table. */
    @CanIgnoreReturnValue
    boolean serve(double traffic) {
        double[] shares = Objects.requireNonNull(split).byEndpoint();
        for (int i = 0; i < servers.size(); i++) {
            ModelServer server = servers.get(i);
            if (server.isPresent()) {
                server.serve(traffic * shares[i]);
            }
            if (server.isReporting() && (round + i) % scenario.reports().every() == 0) {
                report(i, server.report(random), false);
            }
        }
        boolean published = false;
        // A round waits a little for a missing report, so it may fall between one batch and the next.
        for (long at = now(); (at += balancer.untilDue(at).toNanos()) < now() + INTERVAL; ) {
            published |= publish(at);
        }
        return published;
    }

    /** The last round's work over the endpoint's capacity, which may be above 1; or 0 if it is absent. */
    double load(int endpoint) {
        return servers.get(endpoint).isPresent() ? servers.get(endpoint).load() : 0;
    }

    /** Of the endpoints that are present. A unit of traffic fills a unit of it. */
    double capacity() {
        return present().mapToDouble(i -> servers.get(i).capacity()).sum();
    }

    /** The part of the weights in use that belongs to endpoints which are present. Clients pass over the others. */
    double alive() {
        double[] weights = layout.weights(inUse);
        return present().mapToDouble(i -> weights[i]).sum()
                / Arrays.stream(weights).sum();
    }

    /** The mean of their {@link #load}s; 0 if there is none. */
    double meanLoad() {
        return present().mapToDouble(this::load).average().orElse(0);
    }

    /** An absent endpoint appears, as a machine that the balancer has never seen. */
    void start(int endpoint) {
        layout.replace(endpoint);
        servers.get(endpoint).undergo(Kind.UNMUTE, 0);
        apply(new Event(round, Kind.JOIN, endpoint, 1, 0));
    }

    /** It says goodbye, and serves what clients still send it. */
    void drain(int endpoint) {
        report(endpoint, Load.NONE, true);
        servers.get(endpoint).undergo(Kind.MUTE, 0);
    }

    void stop(int endpoint) {
        apply(new Event(round, Kind.LEAVE, endpoint, 1, 0));
    }

    /** With each restart or deploy as its single steps. */
    List<Event> events() {
        return events;
    }

    Balancer balancer() {
        return balancer;
    }

    long now() {
        return round * INTERVAL;
    }

    /** Round robin stands for what users have without us, so it has no slow start. */
    static ServiceConfig config(Scenario scenario, Map<String, Double> strategy) {
        ServiceConfig defaults = ServiceConfig.defaults(SERVICE);
        Scenario.Routing routing = scenario.routing();
        ClientSettings usual = defaults.clients();
        return new ServiceConfig(
                SERVICE,
                routing.shards().isEmpty() ? defaults.discovery() : new ServiceConfig.Discovery.Fixed(List.of()),
                strategy,
                scenario.metrics(),
                defaults.interval(),
                defaults.expireAfter(),
                strategy.keySet().equals(Set.of("round_robin")) ? Duration.ZERO : defaults.slowStart(),
                new ClientSettings(
                        usual.picker(),
                        routing.subset() > 0 ? OptionalInt.of(routing.subset()) : OptionalInt.empty(),
                        routing.zoneAffinity(),
                        usual.datacenters(),
                        usual.level(),
                        usual.cluster()));
    }

    private static Stream<Event> inSteps(Event event) {
        if (event.kind() != Kind.RESTART && event.kind() != Kind.DEPLOY) {
            return Stream.of(event);
        }
        return IntStream.range(0, event.count())
                .mapToObj(
                        i -> new Event(event.at() + (int) (i * event.value()), event.kind(), event.first() + i, 1, 0));
    }

    @SuppressWarnings("ReferenceEquality") // A table is the same object until it changes.
    private void route() {
        onTheirWay.addLast(table);
        RoutingTable oldest =
                onTheirWay.size() > scenario.clients().delay() ? onTheirWay.remove() : onTheirWay.element();
        if (split == null || oldest != inUse) {
            inUse = oldest;
            split = clients.split(inUse, endpoint -> servers.get(endpoint).isPresent());
        }
    }

    private void apply(Event event) {
        split = null;
        switch (event.kind()) {
            case DEMAND -> demand = firstDemand * event.value();
            case CROWD -> clients.crowd(event.first(), event.value());
            default -> affectedBy(event).forEach(server -> server.undergo(event.kind(), event.value()));
        }
    }

    private void announce(Event event) {
        if (event.kind() == Kind.DEPLOY && servers.get(event.first()).isPresent()) {
            report(event.first(), Load.NONE, true);
            layout.move(event.first());
            report(event.first(), Load.NONE, false);
        }
        list();
    }

    /** Labels come from a list, so a sharded service has one. */
    private void list() {
        if (isSharded()) {
            balancer.list(
                    present()
                            .mapToObj(i ->
                                    new DiscoveredEndpoint(layout.address(i), "", "", labels(layout.shardOf(i)), 1))
                            .toList(),
                    now());
        }
    }

    /** A goodbye comes from a process that is known already. */
    private void report(int endpoint, Load load, boolean goodbye) {
        String instance = goodbye ? "" : servers.get(endpoint).instance();
        balancer.report(
                new Report(
                        SERVICE,
                        layout.address(endpoint),
                        layout.host(endpoint),
                        layout.zoneOf(endpoint),
                        instance,
                        load,
                        goodbye,
                        null),
                now());
    }

    @CanIgnoreReturnValue
    private boolean publish(long now) {
        RoutingTable next = balancer.round(now).table();
        if (next == null || next.equals(table)) {
            return false;
        }
        table = next;
        return true;
    }

    /** An endpoint is absent at first if it joins before it ever leaves. */
    private void holdBackJoiners() {
        Set<ModelServer> decided = new HashSet<>();
        events.stream()
                .filter(event -> event.kind() == Kind.JOIN || event.kind() == Kind.LEAVE)
                .sorted(Comparator.comparingInt(Event::at))
                .forEach(event -> {
                    for (ModelServer server : affectedBy(event)) {
                        if (decided.add(server) && event.kind() == Kind.JOIN) {
                            server.undergo(Kind.LEAVE, 0);
                        }
                    }
                });
    }

    private List<ModelServer> affectedBy(Event event) {
        return servers.subList(event.first(), event.first() + event.count());
    }

    private IntStream present() {
        return IntStream.range(0, servers.size()).filter(i -> servers.get(i).isPresent());
    }

    private boolean isSharded() {
        return !scenario.routing().shards().isEmpty();
    }

    private static Map<String, String> labels(int shard) {
        return Map.of(SHARD, Integer.toString(shard));
    }
}
