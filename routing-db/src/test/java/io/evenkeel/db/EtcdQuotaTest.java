package io.evenkeel.db;

import static com.google.protobuf.ByteString.copyFromUtf8;
import static io.evenkeel.db.Rig.TEXT;
import static io.evenkeel.db.Rig.eventually;
import static io.evenkeel.db.Rig.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.etcd.jetcd.api.CompactionRequest;
import io.etcd.jetcd.api.KVGrpc;
import io.etcd.jetcd.api.PutRequest;
import io.etcd.jetcd.api.RangeRequest;
import io.evenkeel.db.store.StoreLogin;
import io.evenkeel.db.store.StoreOptions;
import io.evenkeel.db.store.StoreTls;
import io.evenkeel.testkit.Certificates;
import io.evenkeel.testkit.StoreCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What keeps an etcd with no compaction of its own from filling up. */
@Execution(CONCURRENT)
class EtcdQuotaTest {
    private static final String[] FLAGS = {"--quota-backend-bytes=" + (16 << 20), "--bcrypt-cost=4"};
    /** Each is about 0.65 MiB, so these come to two thirds of the quota. */
    private static final int WRITES = 16;

    private static final String VALUE = noise(1);

    @AutoClose
    final Rig rig = new Rig();

    @TempDir
    Path folder;

    @ParameterizedTest
    @EnumSource(names = {"ETCD", "LATEST_ETCD"})
    void oneWithOnlyOurKeysIsCompactedAndTakesMoreThanItsQuota(Backend backend) {
        StoreCluster etcd = rig.own(backend.cluster(1, FLAGS));
        RoutingDb db = rig.db(etcd.address());

        KVGrpc.KVBlockingStub kv = KVGrpc.newBlockingStub(rig.channel(etcd));

        for (int burst = 0; burst < 4; burst++) {
            long first = write(db, WRITES / 2);
            // As a worker would, it goes on writing.
            eventually()
                    .pollInterval(Duration.ofMillis(500))
                    .until(() -> write(db, 1) > 0 && isCompacted(kv, first - 1));
        }

        assertThat(db.folder("texts", TEXT).get("a").orElseThrow().value()).isEqualTo(VALUE);
    }

    @ParameterizedTest
    @EnumSource(names = {"ETCD", "LATEST_ETCD"})
    void aSharedOneKeepsItsHistoryAndIsShortOfSpaceUntilItsOperatorCompactsIt(Backend backend) {
        StoreCluster etcd = rig.own(backend.cluster(1, FLAGS));
        KVGrpc.KVBlockingStub kv = KVGrpc.newBlockingStub(rig.channel(etcd));
        long theirs = kv.put(PutRequest.newBuilder()
                        .setKey(copyFromUtf8("/evenkeel2/a"))
                        .build())
                .getHeader()
                .getRevision();
        RoutingDb db = rig.db(etcd.address());

        write(db, WRITES);

        awaitWarning(db, "weights are frozen", "quota of 16 MiB", "keys that are not this deployment's");
        assertThat(isCompacted(kv, theirs)).isFalse();

        kv.compact(CompactionRequest.newBuilder().setRevision(db.revision()).build());
        eventually().until(() -> db.warnings().all().isEmpty());
    }

    @ParameterizedTest
    @EnumSource(names = {"ETCD", "LATEST_ETCD"})
    void aUserWithOnlyItsPrefixStillLearnsThatSpaceIsShort(Backend backend) throws IOException {
        StoreCluster etcd = rig.own(backend.cluster(1, FLAGS));
        AccessTest.requireLogins(rig.channel(etcd));
        RoutingDb db = rig.db(etcd.address(), documentedUser(Optional.empty()));

        write(db, WRITES);

        awaitWarning(db, "weights are frozen", "cannot see whether others keep keys there");
    }

    @Test
    void theQuotaIsLearnedOverMutualTlsToo() throws IOException {
        Certificates files = Certificates.create(folder, "127.0.0.1");
        StoreTls tls = new StoreTls(
                Optional.of(files.ca()), Optional.of(files.clientCertificate()), Optional.of(files.clientKey()));
        StoreOptions options = new StoreOptions(Optional.of(tls), Optional.empty(), Optional.empty());
        String address = rig.own(StoreCluster.etcd(files, FLAGS)).address();
        write(rig.db(address + "/theirs", options), 1);
        RoutingDb db = rig.db(address, options);

        write(db, WRITES);

        awaitWarning(db, "quota of 16 MiB");
    }

    @Test
    void compactionThatIsAskedForAndRefusedNamesTheRootRole() throws IOException {
        StoreCluster etcd = rig.own(Backend.LATEST_ETCD.cluster(1, FLAGS));
        AccessTest.requireLogins(rig.channel(etcd));

        RoutingDb db = rig.db(etcd.address(), documentedUser(Optional.of(Duration.ofSeconds(1))));

        awaitWarning(db, "--store-compact-after has no effect", "root role");
    }

    private StoreOptions documentedUser(Optional<Duration> compactAfter) throws IOException {
        Path password = Files.writeString(folder.resolve("password"), AccessTest.PASSWORD);
        return new StoreOptions(Optional.empty(), Optional.of(new StoreLogin("lb", password)), compactAfter);
    }

    /** Returns the revision of the first write. */
    private static long write(RoutingDb db, int times) {
        Folder<String> texts = db.folder("texts", TEXT);
        return IntStream.range(0, times)
                .mapToLong(i -> texts.put("a", VALUE, Condition.NONE))
                .min()
                .orElseThrow();
    }

    private static void awaitWarning(RoutingDb db, String... parts) {
        eventually()
                .untilAsserted(() -> assertThat(db.warnings().all())
                        .singleElement()
                        .asString()
                        .contains(parts));
    }

    private static boolean isCompacted(KVGrpc.KVBlockingStub kv, long revision) {
        try {
            var unused = kv.range(RangeRequest.newBuilder()
                    .setKey(copyFromUtf8("any"))
                    .setRevision(revision)
                    .build());
            return false;
        } catch (RuntimeException e) {
            assertThat(e).hasMessageContaining("compacted");
            return true;
        }
    }
}
