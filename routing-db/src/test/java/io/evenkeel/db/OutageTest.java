package io.evenkeel.db;

import static io.evenkeel.db.Rig.TEXT;
import static io.evenkeel.db.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.google.common.io.MoreFiles;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.testkit.Relay;
import io.evenkeel.testkit.StoreCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Real servers that die, freeze, lose their data or cannot be reached. */
@ParameterizedClass
@EnumSource(
        value = Backend.class,
        names = {"ZOOKEEPER", "ETCD"})
@Execution(CONCURRENT)
class OutageTest {
    @AutoClose
    final Rig rig = new Rig();

    @Parameter
    Backend backend;

    @Test
    void aProcessThatStartsWhileTheStoreIsDownCatchesUpAndOutlivesAWipe() {
        StoreCluster cluster = rig.own(backend.cluster(1));
        try (RoutingDb earlier = rig.db(cluster.address())) {
            eventually().until(() -> earlier.folder("texts", TEXT).put("old", "1", Condition.NONE) > 0);
        }
        cluster.kill(0);

        RoutingDb db = rig.db(cluster.address());
        Worker worker = new Worker(db, "a");
        Replica<String> replica = new Replica<>();
        worker.folder.watch(replica);
        assertThatThrownBy(db::revision)
                .isInstanceOf(StoreUnavailableException.class)
                .hasMessageStartingWith("cannot read the routing DB at " + cluster.address());
        assertThat(db.problem()).isPresent();
        assertThat(replica.batches()).isEmpty();

        cluster.start(0);
        assertThat(replica.onReaching(1)).containsKey("old");
        worker.awaitWriting();
        eventually().until(() -> db.problem().isEmpty());
        String identity = replica.last().identity();

        cluster.wipe();
        worker.awaitWriting();
        eventually().until(() -> replica.values().keySet().equals(Set.of("probe")));
        assertThat(replica.last().identity()).isNotEqualTo(identity).isEqualTo(Replica.identityOf(db));
        assertThat(replica.batches())
                .noneMatch(batch ->
                        batch.identity().equals(identity) && !batch.removed().isEmpty());
    }

    @Test
    void aStoreThatIsRestoredFromABackupGetsANewIdentity(@TempDir Path backup) throws IOException {
        StoreCluster cluster = rig.own(backend.cluster(1));
        Folder<String> texts = rig.db(cluster.address()).folder("texts", TEXT);
        Replica<String> replica = Replica.of(texts);
        texts.put("a", "backed up", Condition.NONE);
        cluster.pause(0);
        copy(cluster.data(0), backup.resolve("data"));
        cluster.resume(0);
        eventually()
                .until(() -> replica.onReaching(texts.put("a", "lost", Condition.NONE))
                        .containsValue("lost"));
        String identity = replica.last().identity();

        cluster.kill(0);
        MoreFiles.deleteRecursively(cluster.data(0));
        copy(backup.resolve("data"), cluster.data(0));
        cluster.start(0);

        eventually().until(() -> replica.values().containsValue("backed up"));
        assertThat(replica.last().identity()).isNotEqualTo(identity);
        assertThat(rig.count("evenkeel.store.replacements")).isEqualTo(1);
    }

    @Test
    void anOwnerThatIsCutOffPastItsLeaseStandsDownAndItsWritesAreRefused() {
        StoreCluster cluster = backend.shared();
        String prefix = "/" + UUID.randomUUID();
        Relay link = rig.own(new Relay(cluster.port(0)));
        Worker a = new Worker(rig.db(cluster.address(link.port()) + prefix), "a");
        Worker b = new Worker(rig.db(cluster.address() + prefix), "b");
        b.folder.put("deleted", "1", Condition.NONE);
        Replica<String> replica = Replica.of(a.folder);
        Ownership stale = a.among("a", "b");
        b.among("a", "b");

        link.cut();
        b.among("b");
        eventually().until(() -> a.ownership().isEmpty());
        assertThat(rig.count("evenkeel.store.registrations.lapsed")).isPositive();
        long revision = b.folder.delete("deleted", Condition.NONE);
        // Through a link that works, and before anyone has joined again: only the lost lease refuses this.
        assertThat(b.canWrite(stale)).isFalse();
        assertThat(replica.values()).containsOnlyKeys("deleted");
        link.mend();

        eventually().until(() -> !a.canWrite(stale));
        assertThat(replica.onReaching(revision)).doesNotContainKey("deleted");
        a.awaitWriting();
        b.among("a", "b");
    }

    @Test
    void aWriteWhoseAnswerIsLostIsReportedAsUnknownAndIsNotRepeated() {
        StoreCluster cluster = backend.shared();
        String prefix = "/" + UUID.randomUUID();
        Relay link = rig.own(new Relay(cluster.port(0)));
        Store store = rig.own(backend.connect(cluster.address(link.port()) + prefix));
        Folder<String> direct = rig.db(cluster.address() + prefix).folder("texts", TEXT);
        direct.put("other", "so that the folder exists", Condition.NONE);
        Folder<String> texts = rig.db(new FaultyStore(store)).folder("texts", TEXT);
        String value = "only the commit carries this";
        link.cutRepliesAfter(value);
        direct.watch(changes -> {
            if (changes.put().containsKey("a")) {
                link.dropConnections();
                link.mend();
            }
        });

        assertThatThrownBy(() -> texts.put("a", value, Condition.ABSENT)).isInstanceOf(StoreUnavailableException.class);

        eventually().until(() -> texts.get("a").orElseThrow().value().equals(value));
    }

    @Test
    void aClusterIsUsedThroughAFrozenLeaderAndAfterTheLossOfItsQuorum() {
        StoreCluster cluster = rig.own(backend.cluster(3));
        int leader = cluster.leader();
        int second = (leader + 1) % 3;
        int third = (leader + 2) % 3;
        RoutingDb db = rig.db(cluster.address(cluster.port(leader), cluster.port(second), cluster.port(third)));
        Worker worker = new Worker(db, "a");
        worker.awaitWriting();
        Replica<String> replica = Replica.of(worker.folder);

        cluster.pause(leader);
        long revision = eventually().until(() -> worker.folder.put("during", "1", Condition.NONE), written -> true);
        assertThat(replica.onReaching(revision)).containsKey("during");
        worker.awaitWriting();

        cluster.kill(second);
        eventually().until(() -> worker.ownership().isEmpty());
        // The last member may lead for a moment yet, and log this write. The next quorum then commits it.
        assertThatThrownBy(() -> worker.folder.put("unknown", "", Condition.NONE))
                .isInstanceOf(StoreUnavailableException.class);

        cluster.resume(leader);
        worker.awaitWriting();
        revision = eventually().until(() -> worker.folder.put("after", "2", Condition.NONE), written -> true);
        assertThat(replica.onReaching(revision))
                .containsKeys("probe", "during", "after")
                .containsOnlyKeys(worker.folder.names());
        assertThat(replica.batches()).allMatch(batch -> batch.removed().isEmpty());
        assertThat(replica.batches())
                .extracting(Changes::identity)
                .containsOnly(replica.last().identity());
    }

    private static void copy(Path from, Path to) throws IOException {
        try (Stream<Path> paths = Files.walk(from)) {
            for (Path path : paths.toList()) {
                Files.copy(path, to.resolve(from.relativize(path)));
            }
        }
    }
}
