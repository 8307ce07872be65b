package io.evenkeel.db.etcd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.etcd.jetcd.api.KVGrpc;
import io.etcd.jetcd.api.PutRequest;
import io.etcd.jetcd.api.RangeRequest;
import io.evenkeel.db.store.StoreAddress;
import io.evenkeel.db.store.StoreOptions;
import io.evenkeel.testkit.StoreCluster;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class CompactorTest {
    private static final ByteString OURS = ByteString.copyFromUtf8("/evenkeel/a");
    private static final long AGE = Compactor.DEFAULT_AGE.toNanos();

    @Test
    void byDefaultHistoryGoesAtItsAgeAndOnlyWhileEveryKeyIsOurs() {
        try (StoreCluster etcd = StoreCluster.etcd(1);
                EtcdClient client = new EtcdClient(
                        StoreAddress.parse("store", etcd.address()).members(), StoreOptions.DEFAULTS)) {
            Compactor compactor = new Compactor(client, "/evenkeel", Optional.empty());
            long old = put(client, OURS);
            long aging = put(client, OURS);
            compactor.byAge(aging, 0);
            long young = put(client, OURS);

            compactor.byAge(young, AGE - 1);
            assertThat(versionsAt(client, old)).isEqualTo(1);

            compactor.byAge(young, AGE);
            assertThatThrownBy(() -> versionsAt(client, old)).hasMessageContaining("compacted");
            assertThat(versionsAt(client, aging)).isEqualTo(1);

            compactor.byAge(put(client, ByteString.copyFromUtf8("/theirs")), 2 * AGE);
            assertThat(compactor.outcome()).isEqualTo(Compactor.Outcome.SHARED);
            assertThat(versionsAt(client, aging)).isEqualTo(1);
        }
    }

    private static long put(EtcdClient client, ByteString key) {
        PutRequest put = PutRequest.newBuilder().setKey(key).build();
        return client.retrying(
                        (channel, deadline) -> KVGrpc.newBlockingStub(channel).put(put))
                .getHeader()
                .getRevision();
    }

    private static long versionsAt(EtcdClient client, long revision) {
        RangeRequest past =
                RangeRequest.newBuilder().setKey(OURS).setRevision(revision).build();
        return client.retrying(
                        (channel, deadline) -> KVGrpc.newBlockingStub(channel).range(past))
                .getCount();
    }
}
