package io.evenkeel.lab.performance.scale;

import com.google.common.collect.ImmutableMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Sets;
import com.google.common.math.Stats;
import com.google.common.util.concurrent.Uninterruptibles;
import io.envoyproxy.envoy.config.core.v3.Address;
import io.envoyproxy.envoy.config.core.v3.SocketAddress;
import io.envoyproxy.envoy.config.endpoint.v3.ClusterLoadAssignment;
import io.envoyproxy.envoy.config.endpoint.v3.Endpoint;
import io.envoyproxy.envoy.config.endpoint.v3.LbEndpoint;
import io.envoyproxy.envoy.config.endpoint.v3.LocalityLbEndpoints;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.performance.Experiment;
import io.evenkeel.lab.performance.Usage;
import io.evenkeel.lab.performance.load.Fields;
import io.evenkeel.lab.performance.load.Subscriber;
import io.evenkeel.lab.performance.load.Swarm;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "subset-churn",
        description =
                "How many connections clients on subsets open during a rolling update, and how evenly they cover the fleet.")
public final class SubsetChurnBenchmark extends Experiment {
    private static final String SERVICE = "rolling";
    private static final int ENDPOINTS = 5_000;
    private static final int REPLACED = 250;
    private static final int CLIENTS = 10_000;
    private static final int PER_CONNECTION = 100;
    private static final double MOST_OVER_LEAST = 3;

    @Option(
            names = "--batch",
            description = "How many endpoints leave, and then come, at a time. Default: ${DEFAULT-VALUE}.")
    private int batch = 10;

    @Option(names = "--zones", description = "Default: ${DEFAULT-VALUE}.")
    private int zones = 3;

    /** The ports that one client has. They are all on one address. */
    private static final class Subset implements Subscriber.Receiver {
        volatile Set<Integer> ports = Set.of();
        final AtomicInteger opened = new AtomicInteger();

        @Override
        public void received(Fields assignment) {
            Set<Integer> next = new HashSet<>();
            each(
                    assignment,
                    ClusterLoadAssignment.ENDPOINTS_FIELD_NUMBER,
                    locality -> each(
                            locality, LocalityLbEndpoints.LB_ENDPOINTS_FIELD_NUMBER, row -> next.add(portOf(row))));
            opened.addAndGet(ports.isEmpty() ? 0 : Sets.difference(next, ports).size());
            ports = next;
        }
    }

    public static void main(String[] args) {
        new SubsetChurnBenchmark().onlyInFull().exit(args);
    }

    @Override
    protected boolean run(double scale) throws IOException {
        header(
                "build",
                "endpoints that a client lost",
                "connections that it opened",
                "clients of an endpoint: deviation",
                "most over mean",
                "worker's CPU for a step, s");
        measure(Version.RELEASED);
        return measure(Version.CURRENT) <= MOST_OVER_LEAST;
    }

    private double measure(Version build) throws IOException {
        try (Lab lab = newLab()) {
            Server serve = build.serve(lab);
            Deque<Integer> ports =
                    IntStream.rangeClosed(1, ENDPOINTS).boxed().collect(Collectors.toCollection(ArrayDeque::new));
            publish(serve, ports);
            List<Subset> clients = Stream.generate(Subset::new).limit(CLIENTS).toList();
            lab.own(new Swarm(serve.xds()))
                    .connect(
                            IntStream.range(0, CLIENTS)
                                    .mapToObj(i -> new Subscriber(
                                            Subscriber.Protocol.SOTW, "client-" + i, List.of(SERVICE), clients.get(i)))
                                    .toList(),
                            PER_CONNECTION);
            Lab.await("every subset").until(() -> clients.stream().noneMatch(client -> client.ports.isEmpty()));
            double lost =
                    (double) held(clients).filter(port -> port <= REPLACED).count() / CLIENTS;
            Usage usage = new Usage(serve.program().pid());
            Duration before = usage.cpu();
            int steps = 0;
            for (int done = 0; done < REPLACED; done += batch, steps += 2) {
                int count = Math.min(batch, REPLACED - done);
                IntStream.range(0, count).forEach(i -> ports.removeFirst());
                publish(serve, ports);
                IntStream.rangeClosed(ENDPOINTS + done + 1, ENDPOINTS + done + count)
                        .forEach(ports::addLast);
                publish(serve, ports);
            }
            double opened = clients.stream()
                    .mapToInt(client -> client.opened.get())
                    .average()
                    .orElseThrow();
            Multiset<Integer> all = held(clients).collect(ImmutableMultiset.toImmutableMultiset());
            Stats coverage = Stats.of(ports.stream().mapToInt(all::count));
            row(
                    build,
                    "%.2f".formatted(lost),
                    "%.2f".formatted(opened),
                    "%.1f%%".formatted(100 * coverage.populationStandardDeviation() / coverage.mean()),
                    "%.2f".formatted(coverage.max() / coverage.mean()),
                    "%.2f".formatted(usage.cpu().minus(before).toMillis() / 1e3 / steps));
            return opened / lost;
        }
    }

    /** Returns once the worker has stopped sending. An endpoint's zone is drawn from its port. */
    private void publish(Server serve, Collection<Integer> ports) {
        serve.configure(
                SERVICE,
                ports.stream()
                        .map(port -> "  - {address: 127.0.0.2:%d, zone: z%d}"
                                .formatted(port, new SplittableRandom(port).nextInt(zones)))
                        .collect(Collectors.joining(
                                "\n", "subset: 20\nstrategy: round_robin\nslow_start: 0s\nendpoints:\n", "")));
        Lab.await("the table").until(() -> serve.weights(SERVICE).size() == ports.size());
        String sent = "evenkeel_xds_responses_total{type=\"assignment\"}";
        double last;
        do {
            last = serve.metric(sent);
            Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(300));
        } while (serve.metric(sent) != last);
    }

    private static Stream<Integer> held(List<Subset> clients) {
        return clients.stream().flatMap(client -> client.ports.stream());
    }

    private static void each(Fields message, int field, Consumer<Fields> action) {
        while (message.next()) {
            if (message.number() == field) {
                action.accept(message.message());
            }
        }
    }

    private static int portOf(Fields row) {
        return row.seek(LbEndpoint.ENDPOINT_FIELD_NUMBER)
                .message()
                .seek(Endpoint.ADDRESS_FIELD_NUMBER)
                .message()
                .seek(Address.SOCKET_ADDRESS_FIELD_NUMBER)
                .message()
                .seek(SocketAddress.PORT_VALUE_FIELD_NUMBER)
                .integer();
    }
}
