package io.evenkeel.lab.proof;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Ascii;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.control.overflow.Overflow;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Repeater;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.performance.Experiment;
import io.evenkeel.lab.proof.TwoDatacenters.Reading;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import java.io.IOException;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/**
 * Races {@code overflow} against Envoy's load-aware locality and its priority failover. Each has machines of its own in two
 * datacenters, and gets the same requests through the same two Envoys. Demand doubles for a while, and then half of home dies.
 */
public final class OverflowBenchmark extends Experiment {
    private static final double MARK = 0.8;
    private static final double USUAL_AT_HOME = 0.6;
    private static final double USUAL_AWAY = 0.3;
    private static final long WORK = Duration.ofMillis(100).toNanos();
    private static final Duration WINDOW = Duration.ofSeconds(5);

    /** Each takes this many windows. The second half of a phase is taken to be settled. */
    private enum Phase {
        CALM(4, 1),
        DEMAND_DOUBLES(14, 2),
        CALM_AGAIN(8, 1),
        HALF_DIES(14, 1);

        final int windows;
        final double demand;

        Phase(int windows, double demand) {
            this.windows = windows;
            this.demand = demand;
        }
    }

    private enum Policy {
        OVERFLOW(5),
        OVERFLOW_EVERY_SECOND(1),
        LOAD_AWARE_LOCALITY(0),
        PRIORITY_FAILOVER(0);

        /** 0 for Envoy's own. */
        final int intervalSeconds;

        Policy(int intervalSeconds) {
            this.intervalSeconds = intervalSeconds;
        }
    }

    @Option(names = "--seed", description = "Decides the requests. Default: ${DEFAULT-VALUE}.")
    private long seed = 1;

    private final Map<Policy, TwoDatacenters> fleets = new EnumMap<>(Policy.class);
    private volatile Phase phase = Phase.CALM;

    public static void main(String[] args) {
        OverflowBenchmark benchmark = new OverflowBenchmark();
        benchmark.onlyInFull();
        benchmark.exit(args);
    }

    @Override
    protected boolean run(double scale) throws IOException {
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
        try (Lab lab = newLab()) {
            EventLoop loop = group.next();
            Server away = Server.launch(lab, "serve", "--datacenter=away");
            Server home = Server.start(lab, "serve", "--datacenter=home", "--peer=away=" + away.xds());
            away.awaitReady();
            for (Policy policy : Policy.values()) {
                TwoDatacenters fleet = new TwoDatacenters(
                        Ascii.toLowerCase(policy.name()), policy == Policy.LOAD_AWARE_LOCALITY, loop);
                fleets.put(policy, fleet);
                if (policy.intervalSeconds > 0) {
                    report(lab, policy, fleet, home, fleet::alive);
                    report(lab, policy, fleet, away, () -> fleet.away);
                }
            }
            List<Caller> envoys = Stream.of("one", "two")
                    .map(name ->
                            Envoy.launch(lab, home.xds(), this::withPeers, "--services=overflow,overflow_every_second"))
                    .toList()
                    .stream()
                    .map(envoy -> new Caller(envoy.awaitReady().address(), loop))
                    .toList();
            SplittableRandom random = new SplittableRandom(seed);
            loop.execute(() -> arrive(System.nanoTime(), envoys, random, loop));
            Uninterruptibles.sleepUninterruptibly(WINDOW);
            header(
                    "phase",
                    "policy",
                    "peak load at home",
                    "settled at home",
                    "peak load away",
                    "left home, settled",
                    "left home in all",
                    "failed");
            boolean met = true;
            for (Phase next : Phase.values()) {
                met &= play(next);
            }
            return met;
        } finally {
            var unused = group.shutdownGracefully();
        }
    }

    private boolean play(Phase next) {
        phase = next;
        if (next == Phase.HALF_DIES) {
            fleets.values().forEach(TwoDatacenters::loseHalfOfHome);
        }
        ListMultimap<Policy, Reading> readings = ArrayListMultimap.create();
        for (int window = 0; window <= next.windows; window++) {
            Uninterruptibles.sleepUninterruptibly(window == 0 ? Duration.ZERO : WINDOW);
            fleets.forEach((policy, fleet) -> readings.put(policy, fleet.read()));
        }
        double demand = USUAL_AT_HOME * next.demand * (next == Phase.HALF_DIES ? 2 : 1);
        boolean met = true;
        for (Map.Entry<Policy, TwoDatacenters> entry : fleets.entrySet()) {
            TwoDatacenters fleet = entry.getValue();
            List<Reading> all = readings.get(entry.getKey());
            Reading half = all.get(next.windows / 2 + 1);
            Reading last = all.get(next.windows);
            row(
                    words(next),
                    words(entry.getKey()),
                    percent(peak(all, fleet.alive())),
                    percent(last.load(fleet.alive(), half)),
                    percent(peak(all, fleet.away)),
                    percent(last.leaving(half)),
                    percent(last.leaving(all.get(0))),
                    last.failed() - all.get(0).failed());
            met &= entry.getKey() != Policy.OVERFLOW
                    || demand < MARK
                    || (last.load(fleet.alive(), half) < MARK + Overflow.NEAR
                            && last.leaving(half) < 1.2 * (1 - MARK / demand));
        }
        return met;
    }

    /** Poisson arrivals at both datacenters, with log-normal work. */
    private void arrive(long firstDue, List<Caller> envoys, RandomGenerator random, EventLoop loop) {
        long due = firstDue;
        while (due <= System.nanoTime()) {
            double atHome = USUAL_AT_HOME * phase.demand * TwoDatacenters.HOME;
            double both = atHome + USUAL_AWAY * TwoDatacenters.AWAY;
            long work = Math.round(WORK * Math.exp(0.5 * (random.nextGaussian() - 0.25)));
            Caller envoy = envoys.get(random.nextInt(envoys.size()));
            int machine = random.nextInt(TwoDatacenters.AWAY);
            if (random.nextDouble(both) < atHome) {
                fleets.values().forEach(fleet -> fleet.call(envoy, work));
            } else {
                fleets.values().forEach(fleet -> fleet.callAway(machine, work));
            }
            due += Math.round(WORK * random.nextExponential() / (both * Slots.COUNT));
        }
        long next = due;
        var unused =
                loop.schedule(() -> arrive(next, envoys, random, loop), next - System.nanoTime(), TimeUnit.NANOSECONDS);
    }

    private static void report(
            Lab lab, Policy policy, TwoDatacenters fleet, Server to, Supplier<List<Machine>> machines) {
        to.configure(
                fleet.service,
                "{interval: %ds, metrics: [utilization], overflow: {to: [away], above: %s}}"
                        .formatted(policy.intervalSeconds, MARK));
        to.report(Lists.transform(
                machines.get(), machine -> Map.of("service", fleet.service, "address", machine.address.toString())));
        AtomicReference<Reading> last = new AtomicReference<>(fleet.read());
        lab.own(new Repeater("reports", Duration.ofSeconds(policy.intervalSeconds), () -> {
            Reading now = fleet.read();
            Reading before = requireNonNull(last.getAndSet(now));
            to.report(Lists.transform(
                    machines.get(),
                    machine -> Map.of(
                            "service",
                            fleet.service,
                            "address",
                            machine.address.toString(),
                            "utilization",
                            Math.max(0, now.load(machine, before)),
                            "rps",
                            now.rps(machine, before))));
        }));
    }

    /** Envoy's own policies have their defaults, and the outlier detection that Evenkeel gives its clusters. */
    private String withPeers(String printed) {
        ObjectNode bootstrap = (ObjectNode) Http.json(printed);
        bootstrap.withObject("/node/locality").put("region", "home");
        fleets.forEach((policy, fleet) -> {
            if (policy.intervalSeconds == 0) {
                boolean failover = policy == Policy.PRIORITY_FAILOVER;
                bootstrap.withArray("/static_resources/clusters").add(Http.json("""
                        {"name": "%1$s", "load_assignment": {"cluster_name": "%1$s", "endpoints": [%2$s, %3$s]},
                         "outlier_detection": {"consecutive_gateway_failure": 3, "enforcing_consecutive_gateway_failure": 100,
                           "enforcing_consecutive_5xx": 0, "enforcing_success_rate": 0, "max_ejection_percent": 90,
                           "interval": "5s", "base_ejection_time": "10s", "max_ejection_time": "60s"},
                         "load_balancing_policy": %4$s}""".formatted(
                                fleet.service,
                                locality("home", 0, fleet.home),
                                locality("away", failover ? 1 : 0, fleet.away),
                                failover
                                        ? roundRobin()
                                        : policy(
                                                "load_aware_locality.v3.LoadAwareLocality",
                                                ", \"endpoint_picking_policy\": " + roundRobin()))));
            }
        });
        return bootstrap.toString();
    }

    private static String roundRobin() {
        return policy("round_robin.v3.RoundRobin", "");
    }

    private static String policy(String type, String fields) {
        return """
                {"policies": [{"typed_extension_config": {"name": "%1$s", "typed_config":
                  {"@type": "type.googleapis.com/envoy.extensions.load_balancing_policies.%1$s"%2$s}}}]}""".formatted(type, fields);
    }

    private static String locality(String region, int priority, List<Machine> machines) {
        return "{\"locality\": {\"region\": \"%s\"}, \"priority\": %d, \"lb_endpoints\": [%s]}"
                .formatted(region, priority, Envoys.endpoints(machines));
    }

    private static double peak(List<Reading> readings, List<Machine> machines) {
        return IntStream.range(1, readings.size())
                .mapToDouble(i -> readings.get(i).load(machines, readings.get(i - 1)))
                .max()
                .orElseThrow();
    }

    private static String percent(double fraction) {
        return Math.round(100 * fraction) + "%";
    }

    private static String words(Enum<?> name) {
        return Ascii.toLowerCase(name.name()).replace('_', ' ');
    }
}
