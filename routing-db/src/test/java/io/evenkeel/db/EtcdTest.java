package io.evenkeel.db;

import static com.google.protobuf.ByteString.copyFromUtf8;
import static io.evenkeel.db.Rig.TEXT;
import static io.evenkeel.db.Rig.eventually;
import static io.evenkeel.db.Rig.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.etcd.jetcd.api.ClusterGrpc;
import io.etcd.jetcd.api.CompactionRequest;
import io.etcd.jetcd.api.DeleteRangeRequest;
import io.etcd.jetcd.api.KVGrpc;
import io.etcd.jetcd.api.MemberAddRequest;
import io.etcd.jetcd.api.PutRequest;
import io.etcd.jetcd.api.RangeRequest;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.StoreOptions;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.db.store.StoreWarnings;
import io.evenkeel.db.store.Transaction;
import io.evenkeel.testkit.Relay;
import io.evenkeel.testkit.StoreCluster;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What only etcd does: compaction, its quota, and deletion by prefix. */
@Execution(CONCURRENT)
class EtcdTest {
    @AutoClose
    final Rig rig = new Rig();

    private final String prefix = "/" + UUID.randomUUID();

    @Test
    void aWatchWhoseRevisionWasCompactedEndsUpEqualToTheStore() {
        StoreCluster etcd = rig.own(StoreCluster.etcd(1));
        Folder<String> texts = rig.db(etcd.address()).folder("texts", TEXT);
        texts.putAll(Map.of("kept", "1", "changed", "1", "deleted", "1"), Condition.NONE);
        Relay link = rig.own(new Relay(etcd.port(0)));
        Replica<String> replica = Replica.of(rig.db(etcd.address(link.port())).folder("texts", TEXT));

        link.cut();
        link.dropConnections();
        texts.delete("deleted", Condition.NONE);
        long revision = texts.put("changed", "2", Condition.NONE);
        kv(etcd).compact(CompactionRequest.newBuilder().setRevision(revision).build());
        link.mend();

        assertThat(replica.onReaching(revision)).isEqualTo(Map.of("kept", "1", "changed", "2"));
        assertThat(replica.last().put()).containsOnlyKeys("changed");
    }

    @Test
    void historyIsCompactedAtTheAgeThatIsAskedFor() {
        StoreCluster etcd = rig.own(StoreCluster.etcd(1));
        Folder<String> texts = rig.db(etcd.address()).folder("texts", TEXT);
        RangeRequest past = RangeRequest.newBuilder()
                .setKey(copyFromUtf8("/evenkeel/folders/texts/a"))
                .setRevision(texts.put("a", "1", Condition.NONE))
                .build();
        texts.put("a", "2", Condition.NONE);
        KVGrpc.KVBlockingStub kv = kv(etcd);
        assertThat(kv.range(past).getCount()).isEqualTo(1);

        rig.db(
                etcd.address(),
                new StoreOptions(Optional.empty(), Optional.empty(), Optional.of(Duration.ofSeconds(1))));

        eventually()
                .untilAsserted(() -> assertThatThrownBy(() -> kv.range(past)).hasMessageContaining("compacted"));
        assertThat(texts.get("a").orElseThrow().value()).isEqualTo("2");
    }

    @Test
    void aFullEtcdSaysWhatToDoAndIsStillRead() {
        StoreCluster etcd = rig.own(StoreCluster.etcd(1, "--quota-backend-bytes=4000000"));
        kv(etcd).put(PutRequest.newBuilder().setKey(copyFromUtf8("/theirs")).build());
        RoutingDb db = rig.db(etcd.address());
        Folder<String> texts = db.folder("texts", TEXT);
        Replica.of(texts);
        String value = noise(1);

        assertThatThrownBy(() -> IntStream.range(0, 500).forEach(i -> texts.put("a", value, Condition.NONE)))
                .isInstanceOf(StoreUnavailableException.class)
                .hasMessageContaining("etcd is full");

        assertThat(Replica.of(rig.db(etcd.address()).folder("texts", TEXT)).values())
                .containsOnlyKeys("a");
        eventually().until(() -> db.warnings().has(StoreWarnings.Kind.FULL));
    }

    @ParameterizedTest
    @EnumSource(names = {"ETCD", "LATEST_ETCD"})
    void aLearnerThatIsListedFirstIsPassedOverEvenByAWrite(Backend backend) throws IOException {
        StoreCluster etcd = rig.own(backend.cluster(1));
        ClusterGrpc.ClusterBlockingStub cluster = ClusterGrpc.newBlockingStub(rig.channel(etcd));
        int learner = etcd.join(url -> cluster.memberAdd(MemberAddRequest.newBuilder()
                .addPeerURLs(url)
                .setIsLearner(true)
                .build()));
        RoutingDb alone = rig.db(etcd.address(etcd.port(learner)));
        eventually().untilAsserted(() -> assertThatThrownBy(alone::revision).hasMessageContaining("only a learner"));
        String both = etcd.address(etcd.port(learner), etcd.port(0));

        Store store = rig.own(backend.connect(both));
        assertThat(store.commit(Transaction.put(new StoreKey("d", "a"), copyFromUtf8("1"))))
                .isPresent();
        new Worker(rig.db(both), "a").awaitWriting();
    }

    @Test
    void deletingThePrefixIsANewStoreAndNotTheDeletionOfEveryValue() {
        StoreCluster etcd = Backend.ETCD.shared();
        Worker worker = new Worker(rig.db(etcd.address() + prefix), "a");
        worker.folder.put("a", "1", Condition.NONE);
        Ownership before = worker.among("a");
        Replica<String> replica = Replica.of(worker.folder);
        String identity = replica.last().identity();

        kv(etcd).deleteRange(DeleteRangeRequest.newBuilder()
                .setKey(copyFromUtf8(prefix + "/"))
                .setRangeEnd(copyFromUtf8(prefix + "0"))
                .build());

        eventually().until(() -> replica.values().isEmpty());
        assertThat(replica.batches().get(1).identity()).isNotEqualTo(identity);
        worker.awaitWriting();
        assertThat(worker.canWrite(before)).isFalse();
    }

    private KVGrpc.KVBlockingStub kv(StoreCluster etcd) {
        return KVGrpc.newBlockingStub(rig.channel(etcd));
    }
}
