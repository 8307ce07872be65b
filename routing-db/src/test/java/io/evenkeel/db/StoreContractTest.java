package io.evenkeel.db;

import static com.google.protobuf.ByteString.copyFromUtf8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.evenkeel.db.store.Check;
import io.evenkeel.db.store.Delta;
import io.evenkeel.db.store.Entry;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.Transaction;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class StoreContractTest extends OnEveryStore {
    private static final StoreKey A = new StoreKey("d", "a");
    private static final StoreKey ELSEWHERE = new StoreKey("e/f", "b");
    private static final ByteString ONE = copyFromUtf8("one");

    @Test
    void aTransactionAppliesOnlyIfEveryCheckHolds() {
        assertThat(store.commit(Transaction.put(A, ONE, new Check.Present(ELSEWHERE))))
                .isEmpty();
        assertThat(store.commit(Transaction.put(A, ONE, new Check.Absent(ELSEWHERE))))
                .isPresent();
        assertThat(store.commit(Transaction.put(A, ONE, new Check.Absent(A)))).isEmpty();
        long revision = store.commit(Transaction.put(ELSEWHERE, ONE)).orElseThrow();

        for (Check wrong : List.of(new Check.Absent(ELSEWHERE), new Check.AtRevision(ELSEWHERE, revision - 1))) {
            assertThat(store.commit(new Transaction("d", List.of(wrong), Map.of("c", ONE), Set.of("a"))))
                    .isEmpty();
        }
        assertThat(store.names("d")).containsExactly("a");

        List<Check> right = List.of(new Check.Present(A), new Check.AtRevision(ELSEWHERE, revision));
        long last = store.commit(new Transaction("d", right, Map.of("c", ONE), Set.of("a")))
                .orElseThrow();
        assertThat(store.list("d")).isEqualTo(new Delta(last, Map.of("c", new Entry(ONE, last)), Set.of()));
        assertThat(store.revision()).isGreaterThanOrEqualTo(last);
    }

    @Test
    void aDirectoryDoesNotSeeOneWhoseNameBeginsLikeIts() {
        store.commit(Transaction.put(new StoreKey("d2", "a"), ONE));
        store.commit(Transaction.put(new StoreKey("d.x", "a"), ONE));

        assertThat(store.list("d")).isEqualTo(new Delta(0, Map.of(), Set.of()));
    }

    @Test
    void aLeasedKeyGoesWithItsLeaseAndLeavesTheClockAlone() {
        Store.Lease lease = store.register(A, ONE);
        assertThat(lease.renew()).isTrue();
        assertThat(store.get(List.of(A))).containsEntry(A, new Entry(ONE, lease.revision()));

        lease.close();

        assertThat(lease.renew()).isFalse();
        assertThat(store.list("d")).isEqualTo(new Delta(lease.revision(), Map.of(), Set.of()));
    }
}
