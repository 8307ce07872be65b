package io.evenkeel.lab.faults;

import static io.evenkeel.lab.harness.Backend.Protocol.GRPC;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Address;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.Load;
import io.evenkeel.api.Report;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.harness.Tally;
import io.evenkeel.lab.harness.Traffic;
import io.evenkeel.proto.v1.LoadReportingGrpc;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * One uneven service for each worker, called through Envoy and grpc-java. The calls are real and counted. A backend's
 * CPU figure is its share of their cost, so that it does not depend on what else the machine is doing.
 */
final class Fleet {
    static final Duration INTERVAL = Duration.ofMillis(400);
    static final double LEVEL = 1.1;

    /**
     * CPU seconds a call. Equal shares give a max/avg of 1.39, and shares that were level give 1.32 after a shift. No shift
     * makes a backend faster than the law will believe.
     */
    private static final double[] COSTS = {0.006, 0.009, 0.013};

    /** However few calls a starved machine makes. A fleet that has never been busy is levelled only in part. */
    private static final double MEAN_CPU = 0.5;

    private static final int CALLS_TO_JUDGE = 300;

    /** Fewer, as a starved machine makes in an interval, are mostly noise. They count towards the next report. */
    private static final int CALLS_TO_REPORT = 18;

    private final Map<String, Service> services = new LinkedHashMap<>();
    private final List<Traffic> traffic = new ArrayList<>();
    private final List<ManagedChannel> proxies = new ArrayList<>();
    private volatile int shift;
    private int turn;

    /** Returns once calls flow. */
    Fleet(Lab lab, Datacenter datacenter) {
        Server aggregator = datacenter.server(Datacenter.AGGREGATOR);
        for (String worker : datacenter.workers()) {
            String name = datacenter.serviceOf(worker);
            services.put(name, new Service(name, Backend.fleet(lab, GRPC, COSTS.length)));
        }
        configure(aggregator, 10);
        for (String proxy : Datacenter.PROXIES) {
            ManagedChannel channel = Grpc.newChannelBuilder(
                            datacenter.server(proxy).reports().toString(), InsecureChannelCredentials.create())
                    .build();
            lab.own(channel::shutdownNow);
            proxies.add(channel);
        }
        Ticker.start(lab, "reports", INTERVAL, this::report);
        for (String worker : datacenter.workers()) {
            Lab.await("the fleet to register")
                    .until(() -> names().stream()
                            .allMatch(name ->
                                    datacenter.server(worker).weights(name).size() == COSTS.length));
        }
        HostPort xds = new HostPort("127.0.0.1", datacenter.front().port());
        call(lab, ClientKind.ENVOY.start(lab, xds), Duration.ofMillis(15));
        call(lab, ClientKind.JAVA.start(lab, xds), Duration.ofMillis(200));
    }

    private void call(Lab lab, Client client, Duration pause) {
        for (String name : names()) {
            // On a slow machine a client gives up waiting for its first table, and fails calls until that comes.
            Lab.await("a first call to " + name).until(() -> client.call(name) instanceof Client.Answer.Served);
            traffic.add(Traffic.start(lab, client, name, pause));
        }
    }

    /** Writes each service's file with this {@code expire_after}, and waits until the aggregator has stored them. */
    void configure(Server aggregator, int minutes) {
        names().forEach(name ->
                aggregator.configure(name, "interval: " + INTERVAL.toMillis() + "ms\nexpire_after: " + minutes + "m"));
        Lab.await("the service files to be stored")
                .until(() -> names().stream()
                        .allMatch(name -> Http.get(aggregator.http(), "/v1/config/" + name)
                                .body()
                                .contains(minutes + "m")));
    }

    Set<String> names() {
        return services.keySet();
    }

    int backendsPerService() {
        return COSTS.length;
    }

    /** Passes each backend's cost on to the next, so that there is something new to learn and to write. */
    void shiftCosts() {
        shift = (shift + 1) % COSTS.length;
    }

    Tally calls() {
        Tally all = new Tally();
        traffic.forEach(calls -> all.add(calls.tally()));
        return all;
    }

    /** Waits until the calls that backends serve load them evenly, and returns the worst service's max/avg. */
    double awaitLevel() {
        return services.values().stream().map(Window::new).toList().stream()
                .mapToDouble(window -> Lab.await(window.service.name + " to be level")
                        .pollInterval(INTERVAL)
                        .until(window::maxOverAvg, ratio -> ratio <= LEVEL))
                .max()
                .orElseThrow();
    }

    void assertNoCallFailed() {
        assertThat(calls().failures()).as("failed calls").isEmpty();
    }

    private double cost(int backend) {
        return COSTS[(backend + shift) % COSTS.length];
    }

    /** Through each proxy in turn, without waiting. What a dead proxy does not take is lost. */
    private void report() {
        ManagedChannel proxy = proxies.get(turn++ % proxies.size());
        proxy.resetConnectBackoff();
        List<Report> reports = services.values().stream()
                .flatMap(service -> service.reports().stream())
                .toList();
        var unused = LoadReportingGrpc.newFutureStub(proxy)
                .withDeadlineAfter(Duration.ofSeconds(5))
                .report(Report.toBatch(reports));
    }

    private final class Service {
        final String name;
        final List<Backend> backends;
        private long[] reported;
        private long reportedAt = System.nanoTime();

        Service(String name, List<Backend> backends) {
            this.name = name;
            this.backends = backends;
            reported = served();
        }

        long[] served() {
            return backends.stream().mapToLong(Backend::calls).toArray();
        }

        List<Report> reports() {
            long[] served = served();
            long calls = LongStream.of(served).sum() - LongStream.of(reported).sum();
            if (calls > 0 && calls < CALLS_TO_REPORT) {
                return List.of();
            }
            long now = System.nanoTime();
            double work = IntStream.range(0, served.length)
                    .mapToDouble(i -> (served[i] - reported[i]) * cost(i))
                    .sum();
            List<Report> reports = new ArrayList<>();
            for (int i = 0; i < served.length; i++) {
                double rps = (served[i] - reported[i]) * 1e9 / (now - reportedAt);
                double cpu = work > 0 ? MEAN_CPU * served.length * (served[i] - reported[i]) * cost(i) / work : 0;
                // On CPU alone, a backend whose cost falls would be taken for a sick one.
                Load load = new Load(cpu, null, null, cpu, rps, 0.0);
                reports.add(new Report(
                        name,
                        Address.parse("address", backends.get(i).address()),
                        "",
                        "",
                        "",
                        load,
                        false,
                        Instant.now()));
            }
            reported = served;
            reportedAt = now;
            return reports;
        }
    }

    /** A service's latest calls, of those made since the window was opened. */
    private final class Window {
        final Service service;
        private final Deque<long[]> counts = new ArrayDeque<>();

        Window(Service service) {
            this.service = service;
            counts.push(service.served());
        }

        /** Infinite until there are enough calls to judge by. */
        double maxOverAvg() {
            long[] now = service.served();
            counts.push(now);
            for (long[] then : counts) {
                if (IntStream.range(0, now.length)
                                .mapToLong(i -> now[i] - then[i])
                                .sum()
                        >= CALLS_TO_JUDGE) {
                    DoubleSummaryStatistics loads = IntStream.range(0, now.length)
                            .mapToDouble(i -> (now[i] - then[i]) * cost(i))
                            .summaryStatistics();
                    return loads.getMax() / loads.getAverage();
                }
            }
            return Double.POSITIVE_INFINITY;
        }
    }
}
