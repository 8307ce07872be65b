package io.evenkeel.db;

import static com.google.protobuf.ByteString.copyFromUtf8;
import static io.evenkeel.db.Rig.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.db.store.Transaction;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FolderContractTest extends OnEveryStore {
    @Test
    void aValueIsWrittenReadListedAndDeleted() {
        String name = "n".repeat(253);
        long revision = texts.put(name, "é", Condition.NONE);

        assertThat(texts.get(name)).contains(new Stored<>("é", revision));
        assertThat(texts.names()).containsExactly(name);
        assertThat(texts.list().values()).containsOnlyKeys(name);
        assertThat(texts.delete(name, Condition.NONE)).isGreaterThan(revision).isLessThanOrEqualTo(db.revision());
        assertThat(texts.get(name)).isEmpty();
        assertThatThrownBy(() -> texts.put("../x", "", Condition.NONE)).isInstanceOf(InvalidValueException.class);
    }

    @Test
    void aRevisionDoesNotComeBackWhenAValueIsDeletedAndMadeAgain() {
        long first = texts.put("a", "1", Condition.ABSENT);
        assertThatThrownBy(() -> texts.put("a", "2", Condition.ABSENT)).isInstanceOf(ConditionFailedException.class);
        texts.delete("a", Condition.atRevision(first));
        texts.put("a", "1", Condition.NONE);

        assertThatThrownBy(() -> texts.put("a", "2", Condition.atRevision(first)))
                .isInstanceOfSatisfying(
                        ConditionFailedException.class,
                        e -> assertThat(e.fenced()).isFalse());
    }

    @Test
    void racingIncrementsAreNeverLost() throws InterruptedException {
        texts.put("n", "0", Condition.NONE);
        List<Thread> racers = Stream.generate(
                        () -> new Thread(() -> IntStream.range(0, 10).forEach(i -> increment())))
                .limit(4)
                .toList();
        racers.forEach(Thread::start);
        for (Thread racer : racers) {
            racer.join();
        }

        assertThat(texts.get("n").orElseThrow().value()).isEqualTo("40");
    }

    private void increment() {
        Stored<String> read = texts.get("n").orElseThrow();
        try {
            texts.put("n", Integer.toString(Integer.parseInt(read.value()) + 1), Condition.atRevision(read.revision()));
        } catch (ConditionFailedException e) {
            increment();
        }
    }

    @Test
    void aWriteThatTimedOutCannotLandOnALaterOne() {
        AtomicReference<Transaction> delayed = new AtomicReference<>();
        faults.beforeCommit = transaction -> {
            delayed.set(transaction);
            throw new StoreUnavailableException("no answer");
        };
        assertThatThrownBy(() -> texts.put("a", "older", Condition.NONE)).isInstanceOf(StoreUnavailableException.class);
        faults.beforeCommit = transaction -> {};
        texts.put("a", "newer", Condition.NONE);

        assertThat(store.commit(delayed.get())).isEmpty();
        assertThat(texts.get("a").orElseThrow().value()).isEqualTo("newer");
    }

    @Test
    void namesThatFillMoreThanAMegabyteAreWrittenInBatchesAndListed() {
        Map<String, String> values = new HashMap<>();
        IntStream.range(0, 4_200).forEach(i -> values.put(i + "x".repeat(249), "v" + i));

        Written written = texts.putAll(values, Condition.NONE);

        assertThat(Set.copyOf(written.revisions().values())).hasSize(42);
        Map<String, String> listed = new HashMap<>();
        texts.list().values().forEach((name, stored) -> listed.put(name, stored.value()));
        assertThat(listed).isEqualTo(values);
    }

    @Test
    void valuesThatAreEachInlineButTooLargeTogetherAreSplit() {
        Map<String, String> values = new HashMap<>();
        IntStream.range(0, 8).forEach(i -> values.put("v" + i, noise(i).substring(0, Chunks.BYTES)));

        assertThat(texts.putAll(values, Condition.NONE).revisions()).containsOnlyKeys(values.keySet());
        assertThat(store.names("chunks/texts")).isEmpty();
    }

    @Test
    void anUnreadableValueIsReportedKeptAndInNobodysWay() {
        db.folder("texts", Rig.text(2)).put("newer", "from the future", Condition.NONE);
        store.commit(Transaction.put(new StoreKey("folders/texts", "damaged"), copyFromUtf8("scribbles")));

        Written written = texts.putAll(Map.of("newer", "x", "damaged", "x", "fine", "x"), Condition.NONE);

        assertThat(written.revisions()).containsOnlyKeys("fine");
        assertThat(written.refused().get("newer"))
                .hasMessage("folders/texts/newer is stored in format 2, and this release reads up to 1;"
                        + " upgrade this process");
        assertThat(written.refused().get("damaged").newer()).isFalse();
        assertThat(texts.list().values()).containsOnlyKeys("fine");
        assertThat(texts.list().unreadable()).containsOnlyKeys("newer", "damaged");
        assertThatThrownBy(() -> texts.get("newer")).isInstanceOf(UnreadableValueException.class);
        assertThatThrownBy(() -> texts.delete("damaged", Condition.NONE)).isInstanceOf(UnreadableValueException.class);
        assertThat(rig.count("evenkeel.store.unreadable")).isEqualTo(2);

        texts.put(
                "damaged",
                "mended",
                Condition.atRevision(written.refused().get("damaged").revision()));
        assertThat(texts.get("damaged").orElseThrow().value()).isEqualTo("mended");
    }

    @Test
    void everyProcessSeesOneIdentityAndAnotherStoreHasItsOwn(@TempDir Path folder) throws IOException {
        try (Store other = backend.fresh(folder)) {
            assertThat(Replica.identityOf(db))
                    .isEqualTo(Replica.identityOf(anotherProcess()))
                    .isNotEqualTo(Replica.identityOf(rig.db(new FaultyStore(other))));
        }
    }
}
