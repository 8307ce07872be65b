package io.evenkeel.config.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.evenkeel.api.HostPort;
import io.evenkeel.api.Listing;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.config.backup.Backup;
import io.evenkeel.config.file.ServiceFile;
import io.evenkeel.config.file.ServiceFileParser;
import io.evenkeel.config.merge.ConfigWriter;
import io.evenkeel.config.merge.Effect;
import io.evenkeel.config.merge.Merge;
import io.evenkeel.config.merge.Submission;
import io.evenkeel.db.Codec;
import io.evenkeel.db.Condition;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.config.Revision;
import io.evenkeel.db.config.StoredSettings;
import io.evenkeel.db.zookeeper.EmbeddedZooKeeper;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConfigAdminTest {
    private static final ServiceFileParser PARSER = new ServiceFileParser(Set.of("pid"), (field, query) -> {});

    private RoutingDb db;
    private ConfigAdmin admin;

    @BeforeEach
    void open(@TempDir Path data) throws Exception {
        db = RoutingDb.embedded(EmbeddedZooKeeper.start(data), new SimpleMeterRegistry());
        admin = new ConfigAdmin(db, Clock.systemUTC());
    }

    @AfterEach
    void close() {
        db.close();
    }

    @Test
    void oneEditRewritesOneServiceAndARepeatedPushNone() {
        push(file("a/cart", 1), file("a/checkout", 1));
        long untouched = storedAt("checkout");
        push(file("a/cart", 2), file("a/checkout", 1));
        long edited = storedAt("cart");
        assertThat(push(file("a/cart", 2), file("a/checkout", 1))).containsOnly(Effect.UNCHANGED);
        assertThat(List.of(storedAt("checkout"), storedAt("cart"))).containsExactly(untouched, edited);
    }

    @Test
    void aPushTombstonesOnlyWithinTheFoldersThatItNames() {
        push(file("a/cart", 1), file("a/checkout", 1), file("b/search", 1));
        admin.push(submission("push", List.of(), file("a/cart", 1)), false);
        assertThat(admin.get("checkout").tombstonedUntil()).isEmpty();
        assertThat(push(file("a/cart", 1))).containsExactly(Effect.UNCHANGED, Effect.TOMBSTONED);
        assertThat(admin.get("search").tombstonedUntil()).isEmpty();
    }

    @Test
    void aRollbackHoldsUntilTheFileChanges() {
        push(file("a/cart", 1), file("a/checkout", 1));
        push(file("a/cart", 2), file("a/checkout", 2));
        assertThat(admin.rollback("cart", 1, "operator").diff()).contains("- interval: 2s", "+ interval: 1s");
        assertThat(admin.rollback("cart", 1, "operator").diff()).isEmpty();
        assertThat(push(file("a/cart", 2), file("a/checkout", 2))).containsExactly(Effect.HELD, Effect.UNCHANGED);
        assertThat(push(file("a/cart", 3), file("a/checkout", 2))).containsExactly(Effect.CHANGED, Effect.UNCHANGED);
        assertThat(admin.history("cart"))
                .extracting(Revision::number, Revision::source, ConfigAdminTest::seconds)
                .containsExactly(
                        tuple(1L, "push", 1L), tuple(2L, "push", 2L), tuple(3L, "operator", 1L), tuple(4L, "push", 3L));
        assertThatThrownBy(() -> admin.rollback("cart", 9, "operator")).hasMessageContaining("1 to 4");
    }

    @Test
    void aServiceThatAnotherWriterMadeMeanwhileHidesNoOthersCreation() {
        ServiceFile[] files =
                IntStream.range(0, 250).mapToObj(i -> file("a/s" + i, 1)).toArray(ServiceFile[]::new);
        Merge merge = new Merge(submission("push", List.of(), files), Map.of(), Instant.EPOCH);
        push(file("a/s7", 1));

        List<ConfigWriter.Update> updates = new ConfigWriter(new StoredSettings(db), Optional.empty())
                .updateAll(
                        merge.services(),
                        Map.of(),
                        stored -> merge.decide(stored).next());

        assertThat(updates).filteredOn(update -> update.revision() > 0).hasSize(249);
        assertThat(admin.list().services()).hasSize(250);
    }

    @Test
    void writersThatRaceLoseNoRevision() {
        ConfigWriter.inParallel(IntStream.rangeClosed(1, 8).boxed().toList(), i -> push(file("a/cart", i)));
        assertThat(admin.history("cart"))
                .extracting(ConfigAdminTest::seconds)
                .containsExactlyInAnyOrder(1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L);
    }

    @Test
    void historyKeepsTheNewestAndEndsWithAPurge() {
        IntStream.rangeClosed(1, 25).forEach(i -> push(file("a/cart", i)));
        assertThat(admin.history("cart"))
                .hasSize(21)
                .first()
                .extracting(Revision::number)
                .isEqualTo(5L);
        assertThatThrownBy(() -> admin.purge("cart")).hasMessageContaining("first delete a/cart.yaml");
        push();
        assertThat(admin.purge("cart").effect()).isEqualTo(Effect.REMOVED);
        push(file("a/cart", 1));
        assertThat(admin.history("cart")).hasSize(1);
    }

    @Test
    void aServiceTooLargeForOneKeyIsStoredWithItsHistory() {
        String endpoints = IntStream.range(0, 50_000)
                .mapToObj(i -> "- host-" + Integer.toHexString(i * 0x9E3779B1) + ":" + (i + 1))
                .collect(Collectors.joining("\n", "endpoints:\n", "\n"));
        ServiceFile large = PARSER.parse("a/cart.yaml", endpoints.getBytes(UTF_8));
        push(large);
        push(file("a/cart", 1));
        assertThat(admin.history("cart").get(0).config().equals(large.config())).isTrue();
    }

    @Test
    void aTransferLetsAnotherSourceInWithNoGap() {
        push(file("a/cart", 1));
        Submission theirs = submission("theirs", List.of("b/"), file("b/cart", 2));
        assertThat(admin.push(theirs, false).outcomes().get(0).error()).contains("belongs to source push");
        assertThat(admin.get("cart").error()).isEmpty();
        admin.transfer("cart", "theirs");
        push();
        assertThat(admin.get("cart").tombstonedUntil()).isEmpty();
        assertThat(admin.push(theirs, false).outcomes().get(0).effect()).isEqualTo(Effect.CHANGED);
    }

    @Test
    void aRestoreIntoAnEmptyStoreBringsBackSourcesHistoryAndTombstones(@TempDir Path elsewhere) throws Exception {
        push(file("a/cart", 1), file("a/checkout", 1));
        push(file("a/cart", 2));
        Backup backup = Backup.decode(admin.backup().encode());
        try (RoutingDb other = RoutingDb.embedded(EmbeddedZooKeeper.start(elsewhere), new SimpleMeterRegistry())) {
            ConfigAdmin target = new ConfigAdmin(other, Clock.systemUTC());
            assertThat(target.restore(backup, "operator", true).outcomes())
                    .extracting(Outcome::effect)
                    .containsExactly(Effect.CREATED, Effect.CREATED);
            assertThat(target.list().services()).isEmpty();
            target.restore(backup, "operator", false);
            target.restore(backup, "operator", false);
            assertThat(target.list()).isEqualTo(admin.list());
            assertThat(target.history("cart")).hasSize(2).isEqualTo(admin.history("cart"));
        }
    }

    @Test
    void aRestoreOverLaterSettingsHoldsLikeARollbackAndLeavesNewServicesAlone() {
        push(file("a/cart", 1));
        Backup backup = admin.backup();
        push(file("a/cart", 2), file("a/checkout", 1));
        assertThat(admin.restore(backup, "operator", false).others()).containsExactly("checkout");
        admin.restore(backup, "operator", false);
        assertThat(push(file("a/cart", 2), file("a/checkout", 1))).containsExactly(Effect.HELD, Effect.UNCHANGED);
        assertThat(admin.history("cart")).extracting(ConfigAdminTest::seconds).containsExactly(1L, 2L, 1L);
    }

    @Test
    void aFileRepairsADamagedValueButLeavesALaterReleasesAlone() {
        db.folder("config", new Junk(1)).put("cart", "junk", Condition.NONE);
        db.folder("config", new Junk(2)).put("checkout", "junk", Condition.NONE);
        assertThat(admin.backup().unreadable()).containsExactly("cart", "checkout");
        assertThat(push(file("a/cart", 1), file("a/checkout", 1))).containsExactly(Effect.CREATED, Effect.UNCHANGED);
        assertThat(admin.list().unreadable()).containsOnlyKeys("checkout");
    }

    @Test
    void aDamagedHistoryIsNamedAndStandsInTheWayOfNoChange() {
        push(file("a/cart", 1));
        push(file("a/cart", 2));
        db.folder("config-history", new Junk(1)).put("cart", "junk", Condition.NONE);

        assertThatThrownBy(() -> admin.history("cart")).hasMessageContaining("config-history/cart is damaged");
        assertThat(admin.backup().unreadable()).containsExactly("the history of cart");

        push(file("a/cart", 3));
        assertThat(admin.history("cart")).extracting(ConfigAdminTest::seconds).containsExactly(2L, 3L);
    }

    @Test
    void aRevisionIsSkimmedForItsNumberAndItsEndpointsAlone() {
        ServiceConfig config = ServiceConfig.defaults("cart")
                .withDiscovery(new ServiceConfig.Discovery.Fixed(List.of(
                        new Listing(
                                new HostPort("127.0.0.1", 1), "zürich", 1, Map.of("revision", "9", "endpoints", "[]")),
                        new Listing(new HostPort("127.0.0.1", 2), "", 1, Map.of()))));
        Revision revision = new Revision(7, Instant.EPOCH, "files", "cart.yaml", config);
        StoredSettings settings = new StoredSettings(db);
        settings.histories().put("cart", List.of(revision, revision), Condition.NONE);

        assertThat(settings.encodedHistories().get("cart").orElseThrow().value())
                .hasSize(2)
                .allMatch(skimmed -> skimmed.number() == 7 && skimmed.endpoints() == 2 && skimmed.is(revision));
    }

    private record Junk(int format) implements Codec<String> {
        @Override
        public byte[] encode(String value) {
            return value.getBytes(UTF_8);
        }

        @Override
        public String decode(int stored, byte[] bytes) {
            return new String(bytes, UTF_8);
        }
    }

    private List<Effect> push(ServiceFile... files) {
        return admin.push(submission("push", List.of("a/"), files), false).outcomes().stream()
                .map(Outcome::effect)
                .toList();
    }

    private long storedAt(String service) {
        return db.folder("config", new Junk(1)).get(service).orElseThrow().revision();
    }

    private static Submission submission(String source, List<String> folders, ServiceFile... files) {
        return new Submission(source, List.of(files), folders, Duration.ofDays(7), false);
    }

    private static ServiceFile file(String path, int interval) {
        return PARSER.parse(path + ".yaml", ("interval: " + interval + "s").getBytes(UTF_8));
    }

    private static long seconds(Revision revision) {
        return revision.config().interval().toSeconds();
    }
}
