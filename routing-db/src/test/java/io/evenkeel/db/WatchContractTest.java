package io.evenkeel.db;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.Transaction;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class WatchContractTest extends OnEveryStore {
    @Test
    void aFolderThatWasNeverWrittenIsDeliveredAsEmpty() {
        assertThat(Replica.of(texts).batches())
                .containsExactly(new Changes<>(Replica.identityOf(db), 0, Map.of(), Set.of(), Map.of()));
    }

    @Test
    void aWatchThatStartsAfterADeletionKnowsItsRevision() {
        texts.put("a", "1", Condition.NONE);
        texts.put("b", "2", Condition.NONE);
        long deleted = texts.delete("b", Condition.NONE);

        Changes<String> first = Replica.of(textsOfAnotherProcess()).last();

        assertThat(first.put()).containsOnlyKeys("a");
        assertThat(first.revision()).isEqualTo(deleted);
    }

    @Test
    void aBatchIncludesEveryChangeUpToItsRevision() {
        Replica<String> replica = Replica.of(textsOfAnotherProcess());
        Map<Long, Integer> steps = new TreeMap<>();
        for (int i = 0; i < 60; i++) {
            texts.put("n" + i, "", Condition.NONE);
            steps.put(texts.delete("n" + (i - 1), Condition.NONE), i);
        }

        // Each step deletes the name before its own, so none below the step may be left.
        steps.forEach(
                (revision, step) -> assertThat(replica.onReaching(revision).keySet())
                        .allMatch(name -> Integer.parseInt(name.substring(1)) >= step));
        assertThat(replica.values()).containsOnlyKeys("n59");
    }

    @Test
    void aValueThatTurnsUnreadableIsNotDeliveredAsDeleted() {
        texts.put("a", "good", Condition.NONE);
        Replica<String> replica = Replica.of(texts);

        store.commit(Transaction.put(new StoreKey("folders/texts", "a"), ByteString.EMPTY));

        assertThat(replica.onReaching(texts.put("b", "2", Condition.NONE))).isEqualTo(Map.of("a", "good", "b", "2"));
        assertThat(replica.batches()).anyMatch(batch -> batch.unreadable().containsKey("a"));
    }

    @Test
    void aFeedThatFallsSilentIsReplacedAndTheDeletionsAreNotMissed() {
        texts.put("a", "1", Condition.NONE);
        Replica<String> replica = Replica.of(texts);
        faults.silenceFeeds();

        texts.delete("a", Condition.NONE);

        assertThat(replica.onReaching(texts.put("b", "2", Condition.NONE))).isEqualTo(Map.of("b", "2"));
        assertThat(rig.count("evenkeel.store.watch.restarts")).isPositive();
    }

    @Test
    void aListenerThatThrowsGetsTheNextBatchAllTheSame() {
        Replica<String> replica = new Replica<>();
        texts.watch(replica.andThen(changes -> {
            if (changes.revision() == 0) {
                throw new IllegalStateException("a bug that this test plants");
            }
        }));
        replica.onReaching(0);

        assertThat(replica.onReaching(texts.put("a", "1", Condition.NONE))).containsOnlyKeys("a");
    }
}
