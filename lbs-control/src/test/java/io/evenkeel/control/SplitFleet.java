package io.evenkeel.control;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Load;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.SplitSettings;
import io.evenkeel.control.routing.Assignment.Target;
import io.evenkeel.control.routing.Routes;
import io.evenkeel.control.routing.Selector;
import io.evenkeel.control.strategy.Strategies;
import io.evenkeel.proto.v1.pools.SideStatus;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** A model fleet under a split. Its clients obey the assignments that the product gives them. */
final class SplitFleet {
    /** What an endpoint of speed 1 serves when it is full. */
    static final double FULL_RPS = 200;

    private static final int CLIENTS = 300;

    static final class Machine {
        final Address address;
        String version;
        String host;
        String zone = "";
        String instance = "first";
        double speed = 1;
        double cost = 1;
        double failing;
        boolean draining;

        // In the last round.
        double share;
        double load;

        Machine(int number, String version) {
            address = Rig.address(number);
            host = "host-" + number;
            this.version = version;
        }
    }

    final List<Machine> machines = new ArrayList<>();
    final SplittableRandom random;
    double rps;
    double upkeep = 0.03;
    boolean reportsCpu = true;
    Map<String, Double> strategy = Rig.PID;
    ClientSettings routing = ClientSettings.DEFAULTS;
    List<String> clientZones = List.of("");

    private final Map<Address, Machine> byAddress = new HashMap<>();
    private Rig rig = new Rig();
    private ServiceConfig config = rig.config;
    private RoutingTable routed;

    SplitFleet(long seed, int old, int fresh, double utilization) {
        random = new SplittableRandom(seed);
        add(old, "v1");
        add(fresh, "v2");
        rps = utilization * FULL_RPS * machines.size();
    }

    @CanIgnoreReturnValue
    List<Machine> add(int count, String version) {
        List<Machine> added = IntStream.range(0, count)
                .mapToObj(i -> new Machine(machines.size() + i, version))
                .toList();
        machines.addAll(added);
        added.forEach(machine -> byAddress.put(machine.address, machine));
        return added;
    }

    List<Machine> of(String version) {
        return machines.stream()
                .filter(machine -> machine.version.equals(version))
                .toList();
    }

    void split(double percent) {
        configure(routing.withSplit(Optional.of(new SplitSettings("version", Map.of("v2", percent)))));
    }

    void configure(ClientSettings clients) {
        config = new ServiceConfig(
                Rig.SERVICE,
                config.discovery(),
                strategy,
                config.metrics(),
                config.interval(),
                config.expireAfter(),
                config.slowStart(),
                clients);
        rig.balancer.configure(config, rig.now);
    }

    /** Another owner carries on from the table alone. */
    void changeOwner() {
        rig = new Rig(config, Strategies.builtIn(), table());
        rig.refresh();
    }

    /** Another process carries on from a checkpoint. */
    void takeOver() {
        rig.resume(config);
        rig.refresh();
    }

    void play(int rounds) {
        for (int round = 0; round < rounds; round++) {
            if (rig.last == null) {
                machines.forEach(machine -> report(machine, Load.NONE));
                rig.refresh();
            }
            rig.pass(Rig.INTERVAL);
            route();
            machines.forEach(this::serve);
            rig.refresh();
        }
    }

    RoutingTable table() {
        return rig.last.table();
    }

    double share(String version) {
        return of(version).stream().mapToDouble(machine -> machine.share).sum();
    }

    DoubleSummaryStatistics loads(String version) {
        return of(version).stream().mapToDouble(machine -> machine.load).summaryStatistics();
    }

    SideStatus canary() {
        return rig.balancer.split().orElseThrow().getSidesList().stream()
                .filter(side -> side.getValue().equals("v2"))
                .findAny()
                .orElseThrow();
    }

    @SuppressWarnings("ReferenceEquality") // A table is the same object until it changes.
    private void route() {
        if (routed == table()) {
            return;
        }
        routed = table();
        Routes routes = new Routes(routed, "local", new Selector(Rig.SERVICE, Map.of()));
        int clients = routing.subset().isPresent() ? CLIENTS : clientZones.size();
        machines.forEach(machine -> machine.share = 0);
        for (int client = 0; client < clients; client++) {
            List<Target> targets = routes.assign(
                            routes.classOf("client-" + client, clientZones.get(client % clientZones.size())))
                    .priorities()
                    .get(0);
            double total =
                    clients * targets.stream().mapToDouble(Target::weight).sum();
            targets.forEach(target -> byAddress.get(target.endpoint().address()).share += target.weight() / total);
        }
    }

    private void serve(Machine machine) {
        double seconds = Rig.INTERVAL / 1e9;
        double requests = poisson(rps * machine.share * seconds);
        double failures = Math.min(requests, poisson(requests * machine.failing));
        double perRequest = machine.cost / machine.speed / FULL_RPS;
        machine.load = upkeep + rps * machine.share * perRequest;
        double cpu = Math.min(1, (upkeep + requests / seconds * perRequest) * Math.exp(random.nextGaussian(0, 0.02)));
        report(machine, new Load(reportsCpu ? cpu : null, null, null, null, requests / seconds, failures / seconds));
    }

    private void report(Machine machine, Load load) {
        rig.balancer.report(
                new Report(
                        Rig.SERVICE,
                        machine.address,
                        machine.host,
                        machine.zone,
                        machine.instance,
                        Map.of("version", machine.version),
                        load,
                        machine.draining,
                        null),
                rig.now);
    }

    private double poisson(double mean) {
        if (mean > 50) {
            return Math.max(0, Math.rint(random.nextGaussian(mean, Math.sqrt(mean))));
        }
        int count = 0;
        for (double time = random.nextExponential(); time < mean; time += random.nextExponential()) {
            count++;
        }
        return count;
    }
}
