package io.evenkeel.lab.takeover;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.evenkeel.api.Address;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Repeater;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.performance.Samples;
import io.evenkeel.testkit.StoreCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.stream.Stream;
import org.awaitility.core.ConditionTimeoutException;

/**
 * Replaces the processes of a pair in turn, by each kind of {@link Release}, while reports come over HTTP, gRPC and UDP,
 * each on a connection of its own. Arguments: {@code proxy} or {@code worker}, and the number of releases. With
 * {@code http3} for the first, it runs {@link Http3Releases} instead.
 */
public final class ReleaseBenchmark {
    private static final int POOL = 5_000;
    private static final int SENDERS = 2;
    private static final Duration PAUSE = Duration.ofMillis(10);
    private static final Duration TO_ARRIVE = Duration.ofSeconds(3);

    private final Lab lab;
    private final Multiset<String> failures = HashMultiset.create();
    private final DoubleSummaryStatistics capacity = new DoubleSummaryStatistics();
    private final List<Duration> times = new ArrayList<>();
    private Duration longestWait = Duration.ZERO;
    private int sent;
    private int lost;

    private ReleaseBenchmark(Lab lab) {
        this.lab = lab;
    }

    public static void main(String[] arguments) throws IOException {
        String role = arguments.length > 0 ? arguments[0] : "proxy";
        int releases = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 30;
        if (role.equals("http3")) {
            Http3Releases.compare(releases);
            return;
        }
        System.out.printf("%d releases of a %s, one of two%n", releases, role);
        System.out.println(
                "| method | reports | refused or reset | accepted and lost | capacity, mean | capacity, least | longest wait | seconds a release |");
        for (Release release : Release.values()) {
            try (Lab lab = new Lab(
                            Files.createTempDirectory(Files.createDirectories(Path.of("lbs-lab/target")), "release"));
                    StoreCluster store = StoreCluster.etcd(1)) {
                new ReleaseBenchmark(lab).measure(store, role, release, releases);
            }
        }
    }

    private void measure(StoreCluster store, String role, Release release, int releases) throws IOException {
        List<Server> servers = new ArrayList<>();
        for (String name : List.of("a", "b")) {
            List<String> flags = new ArrayList<>(List.of(
                    "--name",
                    name,
                    "--store",
                    store.address(),
                    "--udp",
                    Ports.free().toString()));
            // A probe's idle connection would otherwise keep each old process for the whole of its drain.
            flags.addAll(List.of("--drain", "1s"));
            servers.add(release.launch(lab, role, flags));
        }
        Server observer = Server.start(lab, role.equals("proxy") ? "worker" : "proxy", "--store", store.address());
        servers.forEach(Server::awaitReady);
        Pair pair = new Pair(servers);
        // This JVM's first gRPC call takes seconds, which would pass for a wait of the first method's.
        for (Transport transport : Transport.values()) {
            pair.send(transport, Address.parse("127.0.0.3:1"), 0);
        }
        for (int i = 0; i < releases; i++) {
            int turn = i % servers.size();
            underLoad(observer, pair, () -> servers.set(turn, release.replace(servers.get(turn), pair)));
        }
        System.out.printf(
                "| %s | %,d | %d | %d | %.1f%% | %.0f%% | %,d ms | %s | %s%n",
                release,
                sent,
                failures.size(),
                lost,
                100 * capacity.getAverage(),
                100 * capacity.getMin(),
                longestWait.toMillis(),
                Samples.of(times, time -> time.toMillis() / 1e3),
                failures.isEmpty() ? "" : failures);
    }

    private void underLoad(Server observer, Pair pair, Runnable replace) {
        List<ReportLoad> loads = Stream.of(Transport.values())
                .map(transport -> new ReportLoad(observer, transport, POOL))
                .toList();
        loads.forEach(load -> load.start(pair, SENDERS, PAUSE));
        Repeater probe = new Repeater("capacity", Duration.ofMillis(50), () -> capacity.accept(pair.capacity()));
        Stopwatch watch = Stopwatch.createStarted();
        try (probe) {
            replace.run();
        }
        times.add(watch.elapsed());
        loads.forEach(ReportLoad::close);
        try {
            Lab.await("the reports")
                    .atMost(TO_ARRIVE)
                    .until(() -> loads.stream().allMatch(load -> load.missing().isEmpty()));
        } catch (ConditionTimeoutException e) {
            lost += loads.stream().mapToInt(load -> load.missing().size()).sum();
        }
        for (ReportLoad load : loads) {
            if (load.isUsedUp()) {
                throw new IllegalStateException("the load ended before the release did; the machine is too busy");
            }
            sent += load.sent();
            failures.addAll(load.failures());
            longestWait = Comparators.max(longestWait, load.longestWait());
        }
    }
}
