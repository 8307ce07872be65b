package io.evenkeel.lab.performance;

import com.google.common.base.Stopwatch;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Streams;
import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.performance.load.Crowd;
import io.evenkeel.lab.performance.load.Fleet;
import io.evenkeel.lab.performance.load.ReportingClients;
import io.evenkeel.lab.performance.load.Services;
import io.evenkeel.lab.performance.load.Swarm;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "soak",
        description = "Endpoints, clients and service files come and go for half an hour. Nothing may grow.")
public final class SoakBenchmark extends Experiment {
    private static final int SAMPLES = 30;
    private static final int PER_CONNECTION = 2;
    private static final int ENDPOINTS_EACH = 50;
    /** The most that a figure may be in the last third of the run, over its most in the middle third. */
    private static final double FLAT = 1.1;

    @Option(names = "--duration", description = "Default: 30m.")
    private Duration duration = Duration.ofMinutes(30);

    @Option(names = "--etcd", description = "Use etcd, compacted after a minute, in place of the embedded store.")
    private boolean etcd;

    private final Random random = new Random(1);

    public static void main(String[] args) {
        Usage.trackDirectMemory();
        // At this rate of writes the embedded store would take an hour to fill its usual logs, and to purge the first.
        giveProduct("-Dzookeeper.snapSizeLimitInKb=512 -Dzookeeper.preAllocSize=32");
        new SoakBenchmark().onlyInFull().exit(args);
    }

    @Override
    protected boolean run(double scale) throws IOException {
        int services = (int) (100 * scale);
        int clients = (int) (2_000 * scale);
        try (Lab lab = newLab()) {
            Optional<Etcd> store = etcd ? Optional.of(Etcd.start(lab)) : Optional.empty();
            // A deleted file's settings are kept for a while, which has to be short for the run to see them go.
            List<String> flags = new ArrayList<>(List.of("--tombstone-time", "30s"));
            store.ifPresent(own -> flags.addAll(List.of("--store", own.address(), "--store-compact-after", "1m")));
            Server serve = Server.start(lab, "serve", flags.toArray(String[]::new));
            Fleet fleet = lab.own(new Fleet(
                    serve.reports(), new Fleet.Shape(services, ENDPOINTS_EACH, Duration.ofSeconds(5), 10, 20)));
            Swarm swarm = lab.own(new Swarm(serve.xds()));
            fleet.follow(lab.own(new Swarm(serve.xds())));
            Crowd crowd = new Crowd(services, 5);
            swarm.connect(crowd.more(clients), PER_CONNECTION);
            crowd.awaitServed(swarm);

            Usage usage = new Usage(serve.program().pid());
            Map<String, LongSupplier> gauges = new LinkedHashMap<>();
            gauges.put("live heap, KiB", () -> usage.liveHeap() >> 10);
            gauges.put("direct, KiB", () -> usage.direct() >> 10);
            gauges.put("resident, MiB", () -> usage.resident() >> 20);
            gauges.put("services", () -> (long) Metrics.of(serve).sum("evenkeel_services_owned"));
            gauges.put("threads", usage::threads);
            gauges.put("descriptors", usage::descriptors);
            gauges.put(
                    "store, KiB",
                    () -> store.map(Etcd::bytes).orElseGet(() -> bytesIn(Path.of(serve.flag("--data")))) >> 10);
            ListMultimap<String, Long> seen = ArrayListMultimap.create();
            header(Stream.concat(Stream.of("minute"), gauges.keySet().stream()).toArray());
            Stopwatch watch = Stopwatch.createStarted();
            int steps = 0;
            for (int sample = 1; sample <= SAMPLES; sample++) {
                ReportingClients calls = lab.own(fleet.reportCalls(serve.xds()));
                for (; watch.elapsed().compareTo(duration.multipliedBy(sample).dividedBy(SAMPLES)) < 0; steps++) {
                    random.ints(services / 20 + 1, 0, services * ENDPOINTS_EACH).forEach(fleet::replace);
                    int leaving = clients / PER_CONNECTION / 50 + 1;
                    swarm.drop(leaving);
                    swarm.connect(crowd.more(leaving * PER_CONNECTION), PER_CONNECTION);
                    churnFiles(serve, services, steps);
                    Uninterruptibles.sleepUninterruptibly(Duration.ofSeconds(1));
                    crowd.awaitServed(swarm);
                }
                gauges.forEach((name, gauge) -> seen.put(name, gauge.getAsLong()));
                calls.requireHealthy();
                calls.close();
                row(
                        watch.elapsed().toMinutes(),
                        gauges.keySet().stream()
                                .map(name -> String.valueOf(
                                        seen.get(name).get(seen.get(name).size() - 1)))
                                .collect(Collectors.joining(" | ")));
            }
            Metrics end = Metrics.of(serve);
            System.out.printf(
                    "%,d steps of churn, %,d reports, %,.0f table writes, %,.0f xDS responses%n",
                    steps,
                    fleet.accepted(),
                    end.sum("evenkeel_table_writes_total"),
                    end.sum("evenkeel_xds_responses_total"));
            return gauges.keySet().stream()
                            .filter(name -> !isFlat(name, seen.get(name)))
                            .count()
                    == 0;
        }
    }

    /** Edits one lasting service, adds one with a name that was never used, and deletes an earlier one of those. */
    private void churnFiles(Server serve, int services, int step) throws IOException {
        // Among few, so that their histories reach their limit early in the run.
        serve.configure(
                Services.name(random.nextInt(services / 10 + 1)),
                "expire_after: 30s\nslow_start: %ds\npicker: %s\n"
                        .formatted(20 + random.nextInt(20), random.nextBoolean() ? "weighted" : "p2c"));
        if (step % 5 == 0) {
            serve.configure("passing-" + step, "endpoints: [{address: \"192.0.2.1:8080\"}]\n");
            Files.deleteIfExists(Path.of(serve.flag("--config"), "passing-" + (step - 50) + ".yaml"));
        }
    }

    private static boolean isFlat(String name, List<Long> samples) {
        long middle = Collections.max(samples.subList(SAMPLES / 3, 2 * SAMPLES / 3));
        long last = Collections.max(samples.subList(2 * SAMPLES / 3, SAMPLES));
        boolean flat = (double) last <= FLAT * (double) middle;
        System.out.printf(
                "%s: at most %,d in the middle third and %,d in the last: %s%n",
                name, middle, last, flat ? "flat" : "GROWING");
        return flat;
    }

    /** A file that the store deletes meanwhile counts as empty. */
    private static long bytesIn(Path folder) {
        return Streams.stream(com.google.common.io.Files.fileTraverser().breadthFirst(folder.toFile()))
                .mapToLong(File::length)
                .sum();
    }
}
