package io.evenkeel.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.config.admin.ConfigAdmin;
import io.evenkeel.config.backup.Backup;
import io.evenkeel.config.backup.BackupFolder;
import io.evenkeel.config.file.ListedLimit;
import io.evenkeel.config.file.ServiceFileParser;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.config.ConfigChanges;
import io.evenkeel.db.config.Revision;
import io.evenkeel.db.config.StoredService;
import io.evenkeel.db.config.StoredSettings;
import io.evenkeel.db.etcd.EtcdStore;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreAddress;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.StoreOptions;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.db.store.Transaction;
import io.evenkeel.db.zookeeper.EmbeddedZooKeeper;
import io.evenkeel.testkit.StoreCluster;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Real folders, and the embedded ZooKeeper or, where the store is to fail, a real etcd. */
@Execution(ExecutionMode.CONCURRENT)
class AggregatorTest {
    private static final Duration WEEK = Duration.ofDays(7);
    private static final ServiceFileParser PARSER = new ServiceFileParser(Set.of("pid"), (field, query) -> {});

    @TempDir
    private Path temp;

    private final MeterRegistry metrics = new SimpleMeterRegistry();
    private final List<Aggregator> running = new ArrayList<>();
    private Path folder;
    private StoreCluster etcd;
    private RoutingDb db;
    private ConfigAdmin admin;

    @BeforeEach
    void open() throws Exception {
        folder = Files.createDirectory(temp.resolve("services"));
        use(RoutingDb.embedded(EmbeddedZooKeeper.start(temp.resolve("data")), new SimpleMeterRegistry()));
    }

    @AfterEach
    void close() throws Exception {
        running.forEach(Aggregator::close);
        db.close();
        if (etcd != null) {
            etcd.close();
        }
    }

    @Test
    void workersHearOfTheWholeStateAndThenOnlyOfRealChanges() throws Exception {
        write("cart.yaml", "interval: 1s");
        write("team/checkout.yml", "interval: 2s");
        start("a", folder, WEEK, metrics);
        BlockingQueue<ConfigChanges> heard = new LinkedBlockingQueue<>();
        new StoredSettings(db).watch(heard::add);
        assertThat(heard.poll(30, TimeUnit.SECONDS).put()).containsOnlyKeys("cart", "checkout");

        write("cart.yaml", "interval: soon");
        Files.delete(folder.resolve("team/checkout.yml"));
        await(() -> admin.get("cart").error().isPresent()
                && admin.get("checkout").tombstonedUntil().isPresent());
        write("cart.yaml", "interval: 3s");
        ConfigChanges change = heard.poll(30, TimeUnit.SECONDS);
        assertThat(change.put()).containsOnlyKeys("cart");
        assertThat(change.put().get("cart").interval()).hasSeconds(3);
        assertThat(change.removed()).isEmpty();

        admin.purge("checkout");
        assertThat(heard.poll(30, TimeUnit.SECONDS))
                .isEqualTo(new ConfigChanges(Map.of(), Set.of("checkout"), Set.of()));
    }

    @Test
    void theLastGoodSettingsSurviveARestartAndAMetricNamesTheService() throws Exception {
        write("cart.yaml", "interval: 1s");
        start("a", folder, WEEK, new SimpleMeterRegistry()).close();
        write("cart.yaml", "intervl: 2s");
        start("a", folder, WEEK, metrics);

        assertThat(interval("cart")).contains(Duration.ofSeconds(1));
        assertThat(admin.get("cart").error()).get().asString().contains("cart.yaml:1", "did you mean \"interval\"");
        await(() ->
                metrics.find("evenkeel.config.refused").tag("service", "cart").gauge() != null);
        write("cart.yaml", "interval: 2s");
        await(() -> metrics.find("evenkeel.config.refused").gauge() == null);
        assertThat(admin.history("cart")).extracting(Revision::number).containsExactly(1L, 2L);
    }

    @Test
    void aFolderThatVanishesChangesNothingAndIsFollowedWhenItReturns() throws Exception {
        write("cart.yaml", "interval: 1s");
        start("a", folder, WEEK, metrics);
        StoredService before = admin.get("cart");

        Path away = Files.move(folder, temp.resolve("away"));
        await(() ->
                metrics.counter("evenkeel.config.failures", "duty", "folder").count() > 8);
        assertThat(admin.get("cart")).isEqualTo(before);

        Files.writeString(away.resolve("cart.yaml"), "interval: 2s");
        Files.move(away, folder);
        await(() -> interval("cart").equals(Optional.of(Duration.ofSeconds(2))));
    }

    @Test
    void ofTwoAggregatorsOneWritesAndTheOtherTakesOver() throws Exception {
        write("cart.yaml", "interval: 1s");
        MeterRegistry others = new SimpleMeterRegistry();
        Aggregator a = start("a", folder, WEEK, metrics);
        Aggregator b = start("b", folder, WEEK, others);
        await(() -> writing(metrics) != writing(others));
        MeterRegistry standby = writing(metrics) ? others : metrics;
        double writes = standby.counter("evenkeel.config.writes").count();

        write("cart.yaml", "interval: 2s");
        await(() -> interval("cart").equals(Optional.of(Duration.ofSeconds(2))));
        assertThat(standby.counter("evenkeel.config.writes").count()).isEqualTo(writes);

        (standby == others ? a : b).close();
        write("cart.yaml", "interval: 3s");
        await(() -> interval("cart").equals(Optional.of(Duration.ofSeconds(3))));
        assertThat(admin.history("cart")).hasSize(3);
    }

    @Test
    void aTombstoneExpiresAndTheBackupStillHasTheService() throws Exception {
        write("cart.yaml", "interval: 1s");
        write("checkout.yaml", "");
        start("a", folder, Duration.ofSeconds(1), metrics);
        await(() -> !backups().isEmpty());

        Files.delete(folder.resolve("cart.yaml"));
        await(() -> admin.get("cart").isNone());
        assertThat(Backup.decode(Files.readAllBytes(backups().get(0))).services())
                .extracting(Backup.Service::name)
                .containsExactly("cart", "checkout");
    }

    @Test
    void aBackupThatFailsIsCountedAndStopsNothingElse() throws Exception {
        Files.writeString(temp.resolve("backups"), "in the way");
        write("cart.yaml", "interval: 1s");
        start("a", folder, WEEK, metrics);
        await(() ->
                metrics.counter("evenkeel.config.failures", "duty", "backup").count() > 0);
        write("cart.yaml", "interval: 2s");
        await(() -> interval("cart").equals(Optional.of(Duration.ofSeconds(2))));
    }

    @Test
    void aWipedStoreGetsBackEvenWhatNoFileHolds() throws Exception {
        useEtcd();
        write("cart.yaml", "interval: 1s");
        write("checkout.yaml", "interval: 2s");
        start("a", folder, WEEK, metrics);
        write("cart.yaml", "interval: soon");
        Files.delete(folder.resolve("checkout.yaml"));
        await(() -> metrics.get("evenkeel.config.errors").gauge().value() == 1
                && metrics.get("evenkeel.config.tombstones").gauge().value() == 1);
        Map<String, StoredService> before = admin.list().services();
        BlockingQueue<ConfigChanges> heard = new LinkedBlockingQueue<>();
        new StoredSettings(db).watch(heard::add);
        assertThat(heard.poll(30, TimeUnit.SECONDS).put()).hasSize(2);

        etcd.wipe();
        await(() -> metrics.counter("evenkeel.config.rewritten").count() >= 2);
        await(() -> admin.list().services().equals(before));
        write("cart.yaml", "interval: 3s");
        assertThat(heard.poll(30, TimeUnit.SECONDS).put().get("cart").interval())
                .hasSeconds(3);
    }

    @Test
    void damagedSettingsAreWrittenBackEvenWhereNoFileHoldsThem() throws Exception {
        useEtcd();
        write("cart.yaml", "interval: 1s");
        start("a", folder, WEEK, metrics);
        write("cart.yaml", "interval: soon");
        await(() -> metrics.get("evenkeel.config.errors").gauge().value() == 1);
        StoredService before = admin.get("cart");

        try (Store store = new EtcdStore(StoreAddress.parse("--store", etcd.address()), StoreOptions.DEFAULTS)) {
            store.commit(Transaction.put(new StoreKey("folders/config", "cart"), ByteString.copyFromUtf8("scribbles")));
        }

        await(() -> before.equals(admin.list().services().get("cart")));
    }

    @Test
    void anEditMadeWhileTheStoreIsDownAppliesWhenItReturns() throws Exception {
        useEtcd();
        write("cart.yaml", "interval: 1s");
        start("a", folder, WEEK, metrics);
        etcd.kill(0);
        write("cart.yaml", "interval: 2s");
        await(() -> !writing(metrics)
                || metrics.counter("evenkeel.config.failures", "duty", "store").count() > 0);
        etcd.start(0);
        await(() -> interval("cart").equals(Optional.of(Duration.ofSeconds(2))));
    }

    @Test
    void aMissingFolderAtTheStartIsAnError() {
        assertThatThrownBy(() -> start("a", temp.resolve("servcies"), WEEK, metrics))
                .isInstanceOf(InvalidValueException.class)
                .hasMessageContainingAll("--config", "no such file or folder");
    }

    @Test
    void pushedSettingsAreRefusedIfTheyAddListedEndpointsPastTheLimit() throws Exception {
        write("cart.yaml", "endpoints: [127.0.0.1:1, 127.0.0.1:2]");
        start("a", folder, WEEK, metrics);
        ServiceConfig cart = admin.get("cart").config().orElseThrow();
        var options = new Aggregator.Options("b", Optional.empty(), "files", WEEK, Optional.empty(), WEEK);
        Aggregator small =
                Aggregator.open(options, PARSER, new ListedLimit(3), db, Clock.systemUTC(), new SimpleMeterRegistry());
        running.add(small);
        small.storeRead().join();

        small.requireRoomFor(List.of(cart));

        assertThatThrownBy(() -> small.requireRoomFor(
                        List.of(ServiceConfig.defaults("basket").withDiscovery(cart.discovery()))))
                .hasMessageContaining("-Xmx");
    }

    private void use(RoutingDb store) {
        db = store;
        admin = new ConfigAdmin(db, Clock.systemUTC());
    }

    private void useEtcd() throws Exception {
        etcd = StoreCluster.etcd(1);
        db.close();
        use(RoutingDb.open(
                StoreAddress.parse("--store", etcd.address()), StoreOptions.DEFAULTS, new SimpleMeterRegistry()));
    }

    private Aggregator start(String name, Path files, Duration tombstoneTime, MeterRegistry registry) throws Exception {
        Aggregator aggregator = Aggregator.start(
                new Aggregator.Options(
                        name,
                        Optional.of(files),
                        Aggregator.DEFAULT_SOURCE,
                        tombstoneTime,
                        Optional.of(new BackupFolder(temp.resolve("backups"), 3)),
                        Duration.ofHours(1)),
                PARSER,
                db,
                Clock.systemUTC(),
                registry);
        running.add(aggregator);
        aggregator.ready().get(30, TimeUnit.SECONDS);
        return aggregator;
    }

    private void write(String path, String text) throws IOException {
        Files.createDirectories(folder.resolve(path).getParent());
        Files.writeString(folder.resolve(path), text);
    }

    private Optional<Duration> interval(String service) {
        return admin.get(service).config().map(ServiceConfig::interval);
    }

    private List<Path> backups() throws IOException {
        try (Stream<Path> files = Files.list(Files.createDirectories(temp.resolve("backups")))) {
            return files.filter(file -> file.toString().endsWith(".jsonl")).toList();
        }
    }

    private static boolean writing(MeterRegistry registry) {
        return registry.get("evenkeel.config.writer").gauge().value() == 1;
    }

    private static void await(Callable<Boolean> condition) {
        Awaitility.await()
                .atMost(Duration.ofSeconds(30))
                .ignoreException(StoreUnavailableException.class)
                .until(condition);
    }
}
