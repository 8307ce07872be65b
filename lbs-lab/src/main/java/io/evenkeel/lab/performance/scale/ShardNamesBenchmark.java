package io.evenkeel.lab.performance.scale;

import com.google.common.base.Preconditions;
import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.performance.Experiment;
import io.evenkeel.lab.performance.Samples;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "shard-names",
        description =
                "How long other services' pushes wait while one client follows many shards, and an endpoint of theirs is drained.")
public final class ShardNamesBenchmark extends Experiment {
    private static final int NAMES = 20_000;
    private static final int ENDPOINTS = 2_000;

    private static final double MOST_MILLIS = 200;

    /** Enough connections that one shares its thread with the busy one. */
    private static final int BYSTANDERS = 2 * Runtime.getRuntime().availableProcessors();

    private static final Duration WATCHED_FOR = Duration.ofSeconds(2);
    private static final Duration BETWEEN_PUSHES = Duration.ofMillis(20);

    @Option(names = "--drains", description = "Default: ${DEFAULT-VALUE}.")
    private int drains = 5;

    @Option(names = "--builds", split = ",", description = "Default: ${DEFAULT-VALUE}.")
    private List<Version> builds = List.of(Version.values());

    private record Trial(double longestMillis, double resent) {}

    public static void main(String[] args) {
        new ShardNamesBenchmark().onlyInFull().exit(args);
    }

    @Override
    protected boolean run(double scale) throws IOException {
        header(
                "build",
                "longest wait of another service's push, ms",
                "with no such client, ms",
                "assignments sent for a drain");
        boolean met = true;
        for (Version build : builds) {
            met &= measure(build) <= MOST_MILLIS || build == Version.RELEASED;
        }
        return met;
    }

    /** Each endpoint is in ten shards, each of which is its alone. */
    private double measure(Version build) throws IOException {
        try (Lab lab = newLab()) {
            Server serve = build.serve(lab);
            serve.configure("other", "endpoints: [127.0.0.2:1, 127.0.0.2:2]");
            serve.configure(
                    "sharded",
                    IntStream.rangeClosed(1, ENDPOINTS)
                            .mapToObj(i -> "  - {address: 127.0.0.3:%d, labels: {%s}}"
                                    .formatted(
                                            i,
                                            IntStream.range(0, NAMES / ENDPOINTS)
                                                    .mapToObj(key -> "k" + key + ": v" + i)
                                                    .collect(Collectors.joining(", "))))
                            .collect(Collectors.joining("\n", "endpoints:\n", "")));
            Lab.await("both services")
                    .until(() -> serve.table("other").isPresent()
                            && serve.table("sharded").isPresent());
            Bystanders bystanders = new Bystanders(lab, serve);
            AtomicInteger received = new AtomicInteger();
            List<Trial> alone = drain(serve, bystanders, received, 0);
            List<String> names = IntStream.range(0, NAMES)
                    .mapToObj(i -> "sharded~k" + i / ENDPOINTS + "=v" + (1 + i % ENDPOINTS))
                    .toList();
            lab.own(new Follower(serve.xds(), "shards", names, assignment -> received.incrementAndGet()));
            Lab.await("every shard").until(() -> received.get() >= NAMES);
            List<Trial> trials = drain(serve, bystanders, received, drains);
            Samples waits = Samples.of(trials, Trial::longestMillis);
            row(build, waits, Samples.of(alone, Trial::longestMillis), Samples.of(trials, Trial::resent));
            return waits.median();
        }
    }

    private List<Trial> drain(Server serve, Bystanders bystanders, AtomicInteger received, int first) {
        List<Trial> trials = new ArrayList<>();
        for (int port = first + 1; port <= first + drains; port++) {
            int before = received.get();
            Http.body(Http.call("PUT", serve.http(), "/v1/services/sharded/drains/127.0.0.3:" + port), 200);
            double longest = 0;
            for (Stopwatch watch = Stopwatch.createStarted(); watch.elapsed().compareTo(WATCHED_FOR) < 0; ) {
                longest = Math.max(longest, bystanders.push().toNanos() / 1e6);
                Uninterruptibles.sleepUninterruptibly(BETWEEN_PUSHES);
            }
            trials.add(new Trial(longest, received.get() - before));
        }
        return trials;
    }

    /** The clients of another service. */
    private static final class Bystanders {
        private final Server serve;
        private final Semaphore updates = new Semaphore(0);
        private boolean drained;

        Bystanders(Lab lab, Server serve) {
            this.serve = serve;
            for (int i = 0; i < BYSTANDERS; i++) {
                lab.own(new Follower(serve.xds(), "bystander-" + i, List.of("other"), assignment -> updates.release()));
            }
            awaitAll();
        }

        /** From a drain of one of their endpoints, or its lifting, until all have heard. */
        Duration push() {
            Stopwatch watch = Stopwatch.createStarted();
            drained = !drained;
            Http.body(
                    Http.call(drained ? "PUT" : "DELETE", serve.http(), "/v1/services/other/drains/127.0.0.2:1"), 200);
            awaitAll();
            return watch.elapsed();
        }

        private void awaitAll() {
            Preconditions.checkState(
                    Uninterruptibles.tryAcquireUninterruptibly(updates, BYSTANDERS, Lab.PATIENCE), "a push never came");
        }
    }
}
