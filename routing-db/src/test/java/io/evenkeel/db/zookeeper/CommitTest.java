package io.evenkeel.db.zookeeper;

import static com.google.protobuf.ByteString.copyFromUtf8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.evenkeel.db.store.Check;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.StoreOptions;
import io.evenkeel.db.store.Transaction;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.zookeeper.AsyncCallback;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CommitTest {
    private static final StoreKey KEY = new StoreKey("d", "a");

    @TempDir
    Path folder;

    @Test
    void aNodeThatIsDeletedAndMadeAgainJustBeforeTheMultiDoesNotPassForUnchanged() throws Exception {
        try (EmbeddedZooKeeper server = EmbeddedZooKeeper.start(folder);
                Store store = new ZooKeeperStore(server.address(), StoreOptions.DEFAULTS);
                ZooKeeper overtaken = new ZooKeeper(server.address().memberList(), 10_000, event -> {}) {
                    @Override
                    public void multi(Iterable<Op> operations, AsyncCallback.MultiCallback callback, Object context) {
                        store.commit(Transaction.delete("d", List.of("a")));
                        store.commit(Transaction.put(KEY, copyFromUtf8("theirs")));
                        super.multi(operations, callback, context);
                    }
                }) {
            long revision =
                    store.commit(Transaction.put(KEY, copyFromUtf8("first"))).orElseThrow();
            Commit commit = new Commit(
                    new Session(overtaken, ZooDefs.Ids.OPEN_ACL_UNSAFE),
                    server.address().prefix(),
                    Transaction.put(KEY, copyFromUtf8("ours"), new Check.AtRevision(KEY, revision)),
                    CreateMode.PERSISTENT);

            assertThat(commit.run()).isEmpty();
            assertThat(store.get(List.of(KEY)).get(KEY).value()).isEqualTo(copyFromUtf8("theirs"));
        }
    }

    @Test
    void theEmbeddedStoreIsClosedToWhoeverLacksItsSecret() throws IOException {
        EmbeddedZooKeeper server = EmbeddedZooKeeper.start(folder);
        try (Store owner = new ZooKeeperStore(server);
                Store stranger = new ZooKeeperStore(server.address(), StoreOptions.DEFAULTS)) {
            owner.commit(Transaction.put(KEY, copyFromUtf8("ours")));

            assertThatThrownBy(() -> stranger.commit(Transaction.put(KEY, copyFromUtf8("theirs"))))
                    .hasMessageContaining("is denied");
        }
    }
}
