package io.evenkeel.lab.proof;

import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** A fleet for each contender, Envoys in front of them, and load. The lab ends them all. */
final class Arena {
    private static final double[] SPEEDS = {1, 1.5, 2};

    private final Map<Contender, List<Machine>> fleets = new EnumMap<>(Contender.class);
    private final Arrivals arrivals;
    private final double capacity;

    Arena(Lab lab, Server server, Scenario scenario, long seed) {
        capacity = scenario.capacity();
        EventLoopGroup threads = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
        lab.own(() -> threads.shutdownGracefully(0, 0, TimeUnit.SECONDS).awaitUninterruptibly());
        lab.own(this::drainAll);
        EventLoop loop = threads.next();
        for (Contender contender : Contender.values()) {
            fleets.put(
                    contender,
                    IntStream.range(0, contender.machines)
                            .mapToObj(i -> Machine.of(contender, SPEEDS[i % SPEEDS.length], server.reports(), loop))
                            .toList());
            if (!contender.isPeer) {
                server.configure(
                        contender.service(),
                        String.join(
                                "\n",
                                contender.settings,
                                "metrics: [utilization, inflight]",
                                "interval: " + Machine.INTERVAL.toSeconds() + "s",
                                scenario.subset() == 0 ? "" : "subset: " + scenario.subset()));
            }
        }
        fleets.values().forEach(fleet -> fleet.forEach(Machine::startReporting));
        fleets.forEach((contender, fleet) -> Lab.await(contender.service() + " to have its endpoints")
                .until(() ->
                        contender.isPeer || server.weights(contender.service()).size() == fleet.size()));
        List<Caller> callers = Envoys.start(lab, server.xds(), scenario, fleets, seed).stream()
                .map(envoy -> new Caller(envoy, loop))
                .toList();
        arrivals = new Arrivals(callers, loop, scenario.work(), seed);
        arrivals.start();
        lab.own(this::rest);
    }

    /** Offers a percentage of the capacity for a while. The load goes on afterwards, until it is changed. */
    void offer(int percent, Duration duration, Set<Contender> to) {
        arrivals.offer(capacity * percent / 100, measurements(to));
        Uninterruptibles.sleepUninterruptibly(duration);
    }

    /** Like {@link #offer}, and waits for the answers. Empty, at once, if the host falls behind. */
    Optional<Map<Contender, Measurement>> measure(int percent, Duration duration, Set<Contender> to) {
        Map<Contender, Measurement> step = measurements(to);
        arrivals.overruns.drainPermits();
        arrivals.offer(capacity * percent / 100, step);
        if (Uninterruptibles.tryAcquireUninterruptibly(arrivals.overruns, duration)) {
            return Optional.empty();
        }
        arrivals.offer(capacity * percent / 100, measurements(to));
        step.values().forEach(Measurement::stop);
        Lab.await("the last answers").until(() -> step.values().stream().allMatch(Measurement::isAnswered));
        return Optional.of(step);
    }

    void rest() {
        arrivals.offer(capacity / 10, Map.of());
    }

    /** In milliseconds. If this is not small beside the latencies, the host was too busy for the figures to mean much. */
    double p99Lateness() {
        return arrivals.lateness.getValueAtPercentile(99) / 1000.0;
    }

    void forgetLateness() {
        arrivals.lateness.reset();
    }

    private Map<Contender, Measurement> measurements(Set<Contender> contenders) {
        Map<Contender, Measurement> step = new EnumMap<>(Contender.class);
        fleets.forEach((contender, fleet) -> step.put(contender, new Measurement(fleet)));
        step.keySet().retainAll(contenders);
        return step;
    }

    /** Side by side, since each reporter waits for a second of quiet. */
    private void drainAll() {
        List<Thread> drains = fleets.values().stream()
                .flatMap(List::stream)
                .map(machine -> new Thread(machine::close))
                .toList();
        drains.forEach(Thread::start);
        drains.forEach(Uninterruptibles::joinUninterruptibly);
    }
}
