package io.evenkeel.lab.store;

import com.google.common.io.MoreFiles;
import io.etcd.jetcd.api.CompactionRequest;
import io.etcd.jetcd.api.KVGrpc;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.db.Condition;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.store.StoreAddress;
import io.evenkeel.db.store.StoreOptions;
import io.evenkeel.db.zookeeper.EmbeddedZooKeeper;
import io.evenkeel.testkit.StoreCluster;
import io.grpc.ManagedChannel;
import io.grpc.netty.NettyChannelBuilder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.zookeeper.server.PurgeTxnLog;

/**
 * What routing tables cost a store. {@code large} stores tables of 20,000 and 50,000 endpoints and reads them back.
 * {@code etcd}, {@code zookeeper} and {@code embedded} make a day's writes as fast as that store takes them: every table
 * in every 5 s round. Without arguments it does all four. It exits 1 if a store that is set up as the docs say grows to
 * 1 GB.
 */
public final class StoreBenchmark {
    private static final List<String> PARTS = List.of("large", "etcd", "zookeeper", "embedded");
    private static final int SERVICES = 4;
    private static final int ENDPOINTS = 250;
    private static final int ROUNDS_AN_HOUR = 720;
    private static final int TRIES = 9;

    private StoreBenchmark() {}

    public static void main(String[] args) throws IOException {
        long largest = 0;
        for (String part : args.length == 0 ? PARTS : List.of(args)) {
            switch (part) {
                case "large" -> large();
                case "etcd" -> largest = Math.max(largest, dayOnEtcd());
                case "zookeeper" -> largest = Math.max(largest, dayOnZooKeeper());
                case "embedded" -> largest = Math.max(largest, dayOnEmbedded());
                default -> {
                    System.err.println("got " + part + ", expected any of " + PARTS);
                    System.exit(2);
                }
            }
        }
        System.exit(largest < 1_000_000_000 ? 0 : 1);
    }

    private static void large() {
        for (String name : List.of("etcd", "ZooKeeper")) {
            try (StoreCluster store = name.equals("etcd") ? StoreCluster.etcd(1) : StoreCluster.zookeeper(1);
                    RoutingDb writer = open(store);
                    RoutingDb reader = open(store)) {
                for (int endpoints : new int[] {20_000, 50_000}) {
                    RoutingTable table = table("large", endpoints);
                    long write = medianMillis(() -> writer.tables().put("large", table, Condition.NONE));
                    long read = medianMillis(() -> {
                        if (!reader.tables().get("large").orElseThrow().value().equals(table)) {
                            throw new IllegalStateException("the table came back changed");
                        }
                    });
                    System.out.printf(
                            "%-10s %,d endpoints: written in %d ms, read in %d ms%n", name, endpoints, write, read);
                }
            }
        }
    }

    /** With another deployment's key, so that Evenkeel leaves compaction to the benchmark. */
    private static StoreCluster sharedEtcd() {
        StoreCluster etcd = StoreCluster.etcd(1);
        try (RoutingDb other = RoutingDb.open(
                StoreAddress.parse("store", etcd.address() + "/other"),
                StoreOptions.DEFAULTS,
                new SimpleMeterRegistry())) {
            other.tables().delete("none", Condition.NONE);
        }
        return etcd;
    }

    private static long dayOnEtcd() {
        try (StoreCluster etcd = sharedEtcd();
                RoutingDb db = open(etcd)) {
            write("etcd, never compacted", db, 2, etcd.data(0).resolve("member/snap"), () -> {});
        }
        try (StoreCluster etcd = sharedEtcd();
                RoutingDb db = open(etcd)) {
            return write(
                    "etcd, an hour kept", db, 24, etcd.data(0).resolve("member/snap"), new HourlyCompaction(etcd, db));
        }
    }

    private static long dayOnZooKeeper() {
        try (StoreCluster zookeeper = StoreCluster.zookeeper(1);
                RoutingDb db = open(zookeeper)) {
            write("ZooKeeper, never purged", db, 2, zookeeper.data(0), () -> {});
        }
        // Only the size is measured, and that does not depend on waiting for the disk.
        try (StoreCluster zookeeper = StoreCluster.zookeeper(1, "snapSizeLimitInKb=65536", "forceSync=no");
                RoutingDb db = open(zookeeper)) {
            Path data = zookeeper.data(0);
            return write("ZooKeeper, purged hourly", db, 24, data, () -> purge(data.toFile()));
        }
    }

    private static long dayOnEmbedded() throws IOException {
        Path folder = Files.createTempDirectory("evenkeel-embedded-");
        try (RoutingDb db = RoutingDb.embedded(EmbeddedZooKeeper.start(folder), new SimpleMeterRegistry())) {
            return write("embedded", db, 24, folder, () -> {});
        } finally {
            MoreFiles.deleteRecursively(folder);
        }
    }

    /** Prints and returns the largest size that the folder had at the end of an hour, before its upkeep. */
    private static long write(String what, RoutingDb db, int hours, Path folder, Runnable hourly) {
        ExecutorService threads = Executors.newFixedThreadPool(SERVICES);
        // Neither store compresses or compares values, so one table a service costs what changing ones would.
        List<RoutingTable> tables = IntStream.range(0, SERVICES)
                .mapToObj(i -> table("service-" + i, ENDPOINTS))
                .toList();
        long largest = 0;
        for (int hour = 0; hour < hours; hour++) {
            tables.stream()
                    .map(table -> CompletableFuture.runAsync(
                            () -> IntStream.range(0, ROUNDS_AN_HOUR)
                                    .forEach(round -> db.tables().put(table.service(), table, Condition.NONE)),
                            threads))
                    .toList()
                    .forEach(CompletableFuture::join);
            largest = Math.max(largest, size(folder));
            hourly.run();
        }
        threads.shutdown();
        System.out.printf("%-26s at most %,d MB in %d hours%n", what, largest / 1_000_000, hours);
        return largest;
    }

    /** What {@code --auto-compaction-retention=1h} does, on the benchmark's clock. */
    private static final class HourlyCompaction implements Runnable {
        private final StoreCluster etcd;
        private final RoutingDb db;
        private long anHourAgo = 1;

        HourlyCompaction(StoreCluster etcd, RoutingDb db) {
            this.etcd = etcd;
            this.db = db;
        }

        @Override
        public void run() {
            ManagedChannel channel = NettyChannelBuilder.forAddress("127.0.0.1", etcd.port(0))
                    .usePlaintext()
                    .build();
            KVGrpc.newBlockingStub(channel)
                    .compact(CompactionRequest.newBuilder()
                            .setRevision(anHourAgo)
                            .setPhysical(true)
                            .build());
            channel.shutdownNow();
            anHourAgo = db.revision();
        }
    }

    /** What {@code autopurge.purgeInterval=1} runs every hour. It names each file on standard output. */
    private static void purge(File data) {
        PrintStream out = System.out;
        System.setOut(new PrintStream(OutputStream.nullOutputStream()));
        try {
            PurgeTxnLog.purge(data, data, 3);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            System.setOut(out);
        }
    }

    private static RoutingDb open(StoreCluster store) {
        return RoutingDb.open(
                StoreAddress.parse("store", store.address()), StoreOptions.DEFAULTS, new SimpleMeterRegistry());
    }

    /** Rows as Kubernetes gives them: a pod's name, a zone and two labels. */
    private static RoutingTable table(String service, int endpoints) {
        Random random = new Random(1);
        return new RoutingTable(
                service,
                ClientSettings.DEFAULTS,
                IntStream.range(0, endpoints)
                        .mapToObj(i -> {
                            int weight = 7_000 + random.nextInt(6_000);
                            return new Endpoint(
                                    Address.parse("10.0." + (i >> 8) + "." + (i & 255) + ":8080"),
                                    service + "-7d9f8b6c5-" + Integer.toString(random.nextInt(60_000_000), 36),
                                    "east-" + i % 3,
                                    Map.of("shard", Integer.toString(i % 64), "version", "v41"),
                                    weight,
                                    Endpoint.State.ACTIVE,
                                    Map.of("pid", weight),
                                    1);
                        })
                        .toList());
    }

    private static long medianMillis(Runnable work) {
        return IntStream.range(0, TRIES)
                .mapToLong(i -> {
                    long start = System.nanoTime();
                    work.run();
                    return Duration.ofNanos(System.nanoTime() - start).toMillis();
                })
                .sorted()
                .toArray()[TRIES / 2];
    }

    /** Files come and go meanwhile, and one that has gone counts as empty. */
    private static long size(Path folder) {
        File[] entries = folder.toFile().listFiles();
        return entries == null
                ? folder.toFile().length()
                : Stream.of(entries).mapToLong(entry -> size(entry.toPath())).sum();
    }
}
