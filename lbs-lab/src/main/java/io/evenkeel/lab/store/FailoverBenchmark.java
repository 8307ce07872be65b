package io.evenkeel.lab.store;

import static com.google.common.util.concurrent.Uninterruptibles.sleepUninterruptibly;

import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.testkit.StoreCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Ends one of two workers, and times how long it takes until the other runs every service. It exits 1 if that ever
 * takes 8 s after SIGKILL, or 1 s after SIGTERM. The argument is the number of tries of each; the default is 5.
 */
public final class FailoverBenchmark {
    private static final int SERVICES = 100;
    private static final int ENDPOINTS = 10;
    private static final Duration POLL = Duration.ofMillis(25);

    private final Random random = new Random(1);
    private final Server survivor;
    private final Server victim;
    private boolean ended;

    private FailoverBenchmark(Lab lab, StoreCluster store) {
        lab.own(store::close);
        victim = Server.launch(lab, "worker", "--store", store.address(), "--name", "victim");
        survivor = Server.start(lab, "worker", "--store", store.address(), "--name", "survivor");
    }

    public static void main(String[] args) throws IOException {
        int tries = args.length > 0 ? Integer.parseInt(args[0]) : 5;
        boolean met = true;
        for (String store : List.of("etcd", "ZooKeeper")) {
            try (Lab lab = new Lab(Files.createTempDirectory("evenkeel-failover-"))) {
                FailoverBenchmark pair = new FailoverBenchmark(
                        lab, store.equals("etcd") ? StoreCluster.etcd(3) : StoreCluster.zookeeper(3));
                met &= pair.measure(store + ", SIGKILL", pair.victim.program()::kill, tries) < 8;
                met &= pair.measure(store + ", SIGTERM", pair.victim.program()::stop, tries) < 1;
            }
        }
        System.exit(met ? 0 : 1);
    }

    /** Returns the longest time, in seconds. */
    private double measure(String what, Runnable end, int tries) {
        double[] seconds = IntStream.range(0, tries)
                .mapToDouble(i -> takeOver(end))
                .sorted()
                .toArray();
        System.out.printf(
                "%-20s median %.2f s, longest %.2f s, of %d%n", what, seconds[tries / 2], seconds[tries - 1], tries);
        return seconds[tries - 1];
    }

    private double takeOver(Runnable end) {
        if (ended) {
            victim.program().restart();
        }
        victim.awaitReady();
        survivor.report(IntStream.range(0, SERVICES * ENDPOINTS)
                .mapToObj(i -> Map.of("service", "service-" + i / ENDPOINTS, "address", "127.0.0.1:" + (1 + i)))
                .toList());
        Lab.await("the services to be shared out")
                .until(() -> owned(victim) > 0
                        && owned(victim) + owned(survivor) == SERVICES
                        && Http.json(Http.body(Http.get(survivor.http(), "/v1/services"), 200))
                                        .path("services")
                                        .size()
                                == SERVICES);
        // Anywhere between two renewals of the lease, and between two of ZooKeeper's ticks.
        sleepUninterruptibly(Duration.ofMillis(random.nextInt(2_000)));

        long start = System.nanoTime();
        CompletableFuture<Void> exit = CompletableFuture.runAsync(end);
        Lab.await("the survivor to run every service").pollInterval(POLL).until(() -> owned(survivor) == SERVICES);
        double seconds = (System.nanoTime() - start) / 1e9;
        exit.join();
        ended = true;
        return seconds;
    }

    private static int owned(Server worker) {
        String gauge = "evenkeel_services_owned ";
        return Http.body(Http.get(worker.http(), "/metrics"), 200)
                .lines()
                .filter(line -> line.startsWith(gauge))
                .mapToInt(line -> (int) Double.parseDouble(line.substring(gauge.length())))
                .findFirst()
                .orElseThrow();
    }
}
