package io.evenkeel.db;

import static io.evenkeel.db.Rig.TEXT;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.evenkeel.api.RoutingTable;
import io.evenkeel.db.store.StoreOptions;
import io.evenkeel.testkit.StoreCluster;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Prints the figures of docs/operate/routing-db.md. Its name keeps it out of the test suite. */
@ParameterizedClass
@EnumSource(Backend.class)
class StoreBenchmark {
    private final Rig rig = new Rig();

    @Parameter
    Backend backend;

    @TempDir
    Path folder;

    private String address;
    private RoutingDb db;

    @BeforeEach
    void open() throws IOException {
        if (backend == Backend.EMBEDDED) {
            db = time("open", () -> rig.own(RoutingDb.embedded(folder, new SimpleMeterRegistry())));
        } else {
            StoreCluster cluster = rig.own(backend.cluster(1));
            address = cluster.address();
            folder = backend == Backend.ETCD ? cluster.data(0).resolve("member/snap") : cluster.data(0);
            db = rig.db(address);
        }
        Replica.of(db.folder("texts", TEXT));
    }

    @AfterEach
    void close() throws Exception {
        rig.close();
    }

    @Test
    void loading() {
        Map<String, RoutingTable> tables = new HashMap<>();
        IntStream.range(0, 5_000).forEach(i -> tables.put("s" + i, Tables.of("s" + i, 10, i)));
        RoutingTable big = Tables.of("big", 50_000, 1);

        time("write 5,000 tables of 10", () -> db.tables().putAll(tables, Condition.NONE));
        time("read them", () -> db.tables().list());
        time("write a table of 50,000", () -> db.tables().put("big", big));
        time("read it", () -> db.tables().get("big"));
    }

    @Test
    void growth() throws IOException {
        assumeTrue(address != null, "it purges itself");
        for (int endpoints : new int[] {10, 100, 1_000}) {
            int writes = endpoints == 1_000 ? 500 : endpoints == 100 ? 4_000 : 15_000;
            long before = size();
            IntStream.range(0, writes).forEach(i -> db.tables().put("checkout", Tables.of("checkout", endpoints, i)));
            print("bytes per write of " + endpoints + " endpoints", (size() - before) / writes);
        }
    }

    @Test
    void sizeUnderSteadyWrites() throws IOException {
        assumeTrue(backend != Backend.ZOOKEEPER, "it purges hourly at best");
        if (backend == Backend.ETCD) {
            db = rig.db(address, StoreOptions.DEFAULTS.withCompactAfter(Duration.ofSeconds(1)));
        }
        RoutingTable table = Tables.of("checkout", 1_000, 1);
        for (int round = 1; round <= 4; round++) {
            IntStream.range(0, 2_000).forEach(i -> db.tables().put("checkout", table));
            print("kB after " + round * 2_000 + " writes of 1,000", size() / 1_000);
        }
    }

    @Test
    void failover() throws IOException {
        assumeTrue(address != null, "it has one process");
        Worker survivor = new Worker(db, "a");
        for (int i = 0; i < 5; i++) {
            MemberProcess victim = new MemberProcess(address, "b");
            survivor.among("a", "b");
            time("takeover after kill -9", () -> {
                victim.close();
                return survivor.among("a");
            });
            Worker leaver = new Worker(rig.db(address), "c");
            leaver.among("a", "c");
            survivor.among("a", "c");
            time("takeover after a close", () -> {
                leaver.membership.close();
                return survivor.among("a");
            });
        }
    }

    private long size() throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.mapToLong(file -> file.toFile().length()).sum();
        }
    }

    private <T> T time(String what, Callable<T> work) {
        long start = System.nanoTime();
        try {
            T result = work.call();
            print(what + ", ms", Duration.ofNanos(System.nanoTime() - start).toMillis());
            return result;
        } catch (Exception e) {
            throw new AssertionError(what, e);
        }
    }

    private void print(String what, long figure) {
        System.out.printf(Locale.ROOT, "%-10s %-40s %,8d%n", backend, what, figure);
    }
}
