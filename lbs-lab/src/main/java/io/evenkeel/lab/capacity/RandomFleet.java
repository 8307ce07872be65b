package io.evenkeel.lab.capacity;

import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Load;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.control.Balancer;
import io.evenkeel.control.Round;
import io.evenkeel.control.checkpoint.LearnedCapacity;
import io.evenkeel.control.strategy.Strategies;
import io.evenkeel.proto.v1.capacity.CapacityStatus;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Model servers in a loop with the product's balancer. Their number, speeds, upkeep, noise and delays follow from a seed. */
final class RandomFleet {
    private static final String SERVICE = "model";
    private static final long INTERVAL = ServiceConfig.DEFAULT_INTERVAL.toNanos();

    /** What a machine of the mean speed serves at full load, were it without upkeep. */
    private static final double FULL_RPS = 500;

    private static final int COLD_ROUNDS = 10;
    private static final double COLD_COST = 2;
    private static final double FAILING = 0.8;
    private static final double FAILURE_COST = 0.1;

    private static final class Server {
        final Address address;
        final String host;
        final double speed;
        final double upkeep;
        double cost = 1;
        int age;
        boolean sick;
        double load = Double.NaN;

        Server(int number, String host, double speed, double upkeep) {
            address = Address.parse("10.0." + number / 250 + "." + (number % 250 + 1) + ":80");
            this.host = host;
            this.speed = speed;
            this.upkeep = upkeep;
        }
    }

    /** The part of the requests that anything counts. */
    final double counted;

    private final FleetKind kind;
    private final SplittableRandom random;
    private final ServiceConfig config;
    private final List<Double> hardware;
    private final double meanSpeed;
    private final double mostUpkeep;
    private final double noise;
    private final int clientDelay;

    /** How much of the round before is in a report of CPU. */
    private final double lag;

    private final List<Server> servers = new ArrayList<>();
    private final Deque<Map<Address, Integer>> onTheirWay = new ArrayDeque<>();
    private Balancer balancer;
    private @Nullable RoutingTable table;
    private long now;
    private int started;
    private double costOfRelease = 1;

    RandomFleet(FleetKind kind, Traces traces, SplittableRandom random) {
        this.kind = kind;
        this.random = random;
        ServiceConfig usual = ServiceConfig.defaults(SERVICE);
        config = new ServiceConfig(
                SERVICE,
                usual.discovery(),
                Map.of(kind == FleetKind.ROUND_ROBIN ? "round_robin" : "pid", 100.0),
                usual.metrics(),
                usual.interval(),
                usual.expireAfter(),
                usual.slowStart(),
                usual.clients());
        balancer = new Balancer(config, Strategies.builtIn(), null, now);
        hardware = traces.hardware(random);
        meanSpeed = hardware.stream().mapToDouble(speed -> speed).average().orElseThrow();
        mostUpkeep = random.nextDouble(0.2);
        noise = random.nextDouble(0.01, 0.08);
        clientDelay = random.nextInt(3);
        lag = random.nextDouble(0.5);
        counted = kind == FleetKind.SOME_CLIENTS ? random.nextDouble(0.3, 1) : 1;
        int fewest = kind == FleetKind.AUTOSCALED || kind == FleetKind.SICK ? 10 : 4;
        resize((int) Math.exp(random.nextDouble(Math.log(fewest), Math.log(101))));
        servers.forEach(server -> server.age = COLD_ROUNDS);
    }

    int size() {
        return servers.size();
    }

    /** The demand that would make the fleet this busy, were it level. */
    double demandAt(double load) {
        return servers.stream()
                .mapToDouble(server -> (load - server.upkeep) * FULL_RPS * server.speed / server.cost)
                .sum();
    }

    /** Removes endpoints at random, or adds new ones. */
    void resize(int size) {
        while (servers.size() > size) {
            report(servers.remove(random.nextInt(servers.size())), Load.NONE, true);
        }
        while (servers.size() < size) {
            double speed = hardware.get(random.nextInt(hardware.size())) / meanSpeed;
            servers.add(start("host-" + started, speed, mostUpkeep * random.nextDouble()));
        }
    }

    /** Replaces one endpoint, on its host, by a release whose requests cost this much of the first's. */
    void deploy(int index, double cost) {
        costOfRelease = cost;
        Server old = servers.get(index);
        report(old, Load.NONE, true);
        servers.set(index, start(old.host, old.speed, old.upkeep));
    }

    void sickenOne() {
        servers.get(0).sick = true;
    }

    void changeOwner() {
        LearnedCapacity stored = balancer.capacity().snapshot(now);
        balancer = new Balancer(config, Strategies.builtIn(), table, now);
        balancer.capacity().restore(stored, now);
    }

    /** Plays one round at this many requests a second. */
    void play(double demand) {
        onTheirWay.addLast(
                table == null
                        ? Map.of()
                        : table.endpoints().stream().collect(Collectors.toMap(Endpoint::address, Endpoint::weight)));
        Map<Address, Integer> weights = onTheirWay.size() > clientDelay ? onTheirWay.remove() : onTheirWay.element();
        double total = servers.stream()
                .mapToDouble(server -> weights.getOrDefault(server.address, 0))
                .sum();
        now += INTERVAL;
        for (Server server : servers) {
            serve(server, total == 0 ? demand / size() : demand * weights.getOrDefault(server.address, 0) / total);
        }
        for (long at = now; (at += balancer.untilDue(at).toNanos()) < now + INTERVAL; ) {
            Round round = balancer.round(at);
            table = round.table();
            if (round.outcome() != Round.Outcome.REFRESHED) {
                var unused = balancer.review(balancer.summary(at), at);
            }
        }
    }

    /** In truth, of those that are well. */
    double busiest() {
        return servers.stream()
                .filter(server -> !server.sick)
                .mapToDouble(server -> server.load)
                .max()
                .orElseThrow();
    }

    double meanLoad() {
        return servers.stream().mapToDouble(server -> server.load).average().orElseThrow();
    }

    CapacityStatus advice() {
        return balancer.capacity().status(now + INTERVAL);
    }

    private Server start(String host, double speed, double upkeep) {
        Server server = new Server(started++, host, speed, upkeep);
        server.cost = costOfRelease;
        return server;
    }

    private void serve(Server server, double rps) {
        double cold = 1 + (COLD_COST - 1) * Math.max(0, 1 - (double) server.age++ / COLD_ROUNDS);
        double failing = server.sick ? FAILING : 0;
        double work = rps * (1 - failing * (1 - FAILURE_COST)) * cold * server.cost / (FULL_RPS * server.speed);
        double before = server.load;
        server.load = Math.min(1, server.upkeep + work);
        double cpu =
                Math.min(1, blur(Double.isNaN(before) ? server.load : lag * before + (1 - lag) * server.load, noise));
        double count = blur(rps * counted, noise / 2);
        boolean counts = kind != FleetKind.SOME_CLIENTS && kind != FleetKind.CPU_ALONE;
        report(server, new Load(cpu, null, null, null, counts ? count : null, counts ? count * failing : null), false);
        if (kind == FleetKind.SOME_CLIENTS) {
            Load seen = new Load(null, null, null, null, count, 0.0);
            balancer.measure(
                    new Measurement(
                            server.address,
                            Measurement.CLIENTS_ORIGIN,
                            Measurement.Observer.CLIENTS,
                            seen,
                            List.of(),
                            false),
                    now);
        }
    }

    private void report(Server server, Load load, boolean goodbye) {
        var unused =
                balancer.report(new Report(SERVICE, server.address, server.host, "", "", load, goodbye, null), now);
    }

    private double blur(double figure, double deviation) {
        return Math.max(0, figure * (1 + deviation * random.nextGaussian()));
    }
}
