package io.evenkeel.lab.performance.push;

import com.google.common.base.Preconditions;
import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import com.google.common.primitives.Ints;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.UInt32Value;
import io.envoyproxy.envoy.config.endpoint.v3.ClusterLoadAssignment;
import io.envoyproxy.envoy.config.endpoint.v3.LbEndpoint;
import io.envoyproxy.envoy.config.endpoint.v3.LocalityLbEndpoints;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.performance.Usage;
import io.evenkeel.lab.performance.load.Fields;
import io.evenkeel.lab.performance.load.Services;
import io.evenkeel.lab.performance.load.Subscriber;
import io.evenkeel.lab.performance.load.Subscriber.Protocol;
import io.evenkeel.lab.performance.load.Swarm;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;

/** One contender with its clients. It makes changes, and times each one to each client that subscribes to it. */
final class Entrant {
    private static final int ENDPOINTS = 100;
    /** The last acknowledgements are still on their way when the last client has its change. */
    private static final Duration SETTLE = Duration.ofMillis(20);

    private static final Duration BURST = Duration.ofSeconds(1);
    private static final Duration QUIET = Duration.ofMillis(100);

    /**
     * A push changes {@code changing} services at once.
     *
     * @param period between the starts of pushes; a push waits for the last to arrive if that takes longer
     */
    record Work(
            Protocol protocol,
            int services,
            int clients,
            int subscriptions,
            int perConnection,
            int changing,
            Duration period) {}

    /** Times in milliseconds. The CPU times are per push. */
    record Trial(double p50, double p99, double serverCpu, double clientsCpu) {}

    private final Work work;
    private final Program server;
    private final Swarm swarm;
    private final Random random = new Random(1);
    private final int[] subscribers;
    private final int[] generations;

    // The swarm's thread owns the histogram from a push's start until it releases `arrived`.
    private final Histogram latencies = new Histogram(3);
    private final Semaphore arrived = new Semaphore(0);
    private final AtomicInteger awaited = new AtomicInteger();
    private volatile long pushedAt = System.nanoTime();

    Entrant(Lab lab, Contender contender, Work work) throws IOException {
        this.work = work;
        subscribers = new int[work.services()];
        generations = new int[work.services()];
        HostPort address = Ports.free();
        server = contender.start(lab, new Feed(address.port(), work.services(), ENDPOINTS));
        swarm = lab.own(new Swarm(address));
        awaited.set(work.clients() * work.subscriptions());
        swarm.connect(IntStream.range(0, work.clients()).mapToObj(this::client).toList(), work.perConnection());
        awaitArrival();
    }

    /** Pushes in bursts, and lets a JIT compiler finish after each: while pushes go on, it hardly gets a core. */
    void warmUp(Duration time) {
        Usage its = new Usage(server.pid());
        for (Stopwatch watch = Stopwatch.createStarted(); watch.elapsed().compareTo(time) < 0; ) {
            for (Stopwatch burst = Stopwatch.createStarted(); burst.elapsed().compareTo(BURST) < 0; ) {
                push();
            }
            Duration before;
            do {
                before = its.cpu();
                Uninterruptibles.sleepUninterruptibly(QUIET);
            } while (its.cpu().minus(before).compareTo(QUIET.dividedBy(4)) > 0
                    && watch.elapsed().compareTo(time.multipliedBy(2)) < 0);
        }
    }

    Trial trial(int pushes) {
        latencies.reset();
        Usage own = new Usage(ProcessHandle.current().pid());
        Usage its = new Usage(server.pid());
        Duration serverBefore = its.cpu();
        Duration ownBefore = own.cpu();
        for (int i = 0; i < pushes; i++) {
            push();
            Duration left = work.period().minusNanos(System.nanoTime() - pushedAt);
            Uninterruptibles.sleepUninterruptibly(Comparators.max(left, SETTLE));
        }
        return new Trial(
                latencies.getValueAtPercentile(50) / 1e6,
                latencies.getValueAtPercentile(99) / 1e6,
                its.cpu().minus(serverBefore).toNanos() / 1e6 / pushes,
                own.cpu().minus(ownBefore).toNanos() / 1e6 / pushes);
    }

    private void push() {
        int[] changing = Services.some(random, work.changing(), work.services());
        Arrays.stream(changing).forEach(service -> generations[service]++);
        int assignments =
                Arrays.stream(changing).map(service -> subscribers[service]).sum();
        String line = Ints.join(" ", changing);
        awaited.set(assignments);
        pushedAt = System.nanoTime();
        server.tell(line);
        if (assignments > 0) {
            awaitArrival();
        }
    }

    private void awaitArrival() {
        if (!Uninterruptibles.tryAcquireUninterruptibly(arrived, Lab.PATIENCE)) {
            server.requireAlive();
            swarm.requireHealthy();
            throw new IllegalStateException(awaited + " assignments did not arrive");
        }
    }

    private Subscriber client(int id) {
        int[] wanted = Services.some(random, work.subscriptions(), work.services());
        Arrays.stream(wanted).forEach(service -> subscribers[service]++);
        int[] held = new int[wanted.length];
        return new Subscriber(work.protocol(), "client-" + id, Services.names(wanted), assignment -> {
            int service = Services.number(assignment
                    .seek(ClusterLoadAssignment.CLUSTER_NAME_FIELD_NUMBER)
                    .text());
            int place = Ints.indexOf(wanted, service);
            int weight = firstWeight(assignment);
            // An assignment that is sent again, unchanged, does not count.
            if (weight != held[place]) {
                held[place] = weight;
                latencies.recordValue(System.nanoTime() - pushedAt);
                Preconditions.checkState(weight == Feed.weight(generations[service], 0), "an old assignment came");
                if (awaited.decrementAndGet() == 0) {
                    arrived.release();
                }
            }
        });
    }

    private static int firstWeight(Fields assignment) {
        Fields locality =
                assignment.seek(ClusterLoadAssignment.ENDPOINTS_FIELD_NUMBER).message();
        Fields row =
                locality.seek(LocalityLbEndpoints.LB_ENDPOINTS_FIELD_NUMBER).message();
        return row.seek(LbEndpoint.LOAD_BALANCING_WEIGHT_FIELD_NUMBER)
                .message()
                .seek(UInt32Value.VALUE_FIELD_NUMBER)
                .integer();
    }
}
