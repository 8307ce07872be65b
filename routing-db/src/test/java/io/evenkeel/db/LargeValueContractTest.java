package io.evenkeel.db;

import static io.evenkeel.db.Rig.TEXT;
import static io.evenkeel.db.Rig.eventually;
import static io.evenkeel.db.Rig.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.evenkeel.api.RoutingTable;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.db.store.Transaction;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class LargeValueContractTest extends OnEveryStore {
    private static final String CHUNKS = "chunks/texts";

    @Test
    void aTableOfFiftyThousandEndpointsIsStored() {
        RoutingTable table = Tables.of("big", 50_000, 1);
        db.tables().put("big", table, Condition.NONE);

        assertThat(table.equals(db.tables().get("big").orElseThrow().value())).isTrue();
        assertThat(store.names("chunks/tables")).hasSizeGreaterThan(1);
    }

    @Test
    void replacingRefusingAndDeletingLeaveNoChunks() {
        texts.put("a", noise(1), Condition.NONE);
        texts.put("a", noise(2), Condition.NONE);
        assertThat(store.names(CHUNKS)).hasSize(3);

        long revision = texts.put("a", "small", Condition.NONE);
        assertThat(store.names(CHUNKS)).isEmpty();

        once(() -> textsOfAnotherProcess().put("a", "sooner", Condition.NONE), "folders/texts");
        assertThatThrownBy(() -> texts.put("a", noise(3), Condition.atRevision(revision)))
                .isInstanceOf(ConditionFailedException.class);
        texts.put("b", noise(4), Condition.NONE);
        texts.delete("b", Condition.NONE);
        assertThat(store.names(CHUNKS)).isEmpty();
    }

    @Test
    void aReaderThatIsOvertakenGetsTheNewValueWhole() {
        Folder<String> writer = textsOfAnotherProcess();
        writer.put("a", noise(1), Condition.NONE);
        beforeChunksAreRead(() -> writer.put("a", noise(2), Condition.NONE));

        assertThat(texts.get("a").orElseThrow().value().equals(noise(2))).isTrue();
    }

    @Test
    void aWatchThatIsOvertakenNeverShowsTheValueAsMissing() {
        Folder<String> writer = textsOfAnotherProcess();
        writer.put("a", noise(1), Condition.NONE);
        writer.put("b", "small", Condition.NONE);
        beforeChunksAreRead(() -> writer.put("a", noise(2), Condition.NONE));

        Changes<String> first = Replica.of(texts).batches().get(0);

        assertThat(first.put()).containsOnlyKeys("a", "b");
        assertThat(first.put().get("a").value().equals(noise(2))).isTrue();
    }

    @Test
    void anOutageWhileChunksAreReadDelaysTheBatchAndLosesNothing() {
        Replica<String> replica = Replica.of(texts);
        beforeChunksAreRead(() -> {
            throw new StoreUnavailableException("down");
        });

        assertThat(replica.onReaching(textsOfAnotherProcess().put("a", noise(1), Condition.NONE)))
                .containsOnlyKeys("a");
    }

    @Test
    void whatACrashedWriterLeftIsSweptAndTheOldValueStands() {
        texts.put("a", noise(1), Condition.NONE);
        once(
                () -> {
                    throw new StoreUnavailableException("crash");
                },
                "folders/texts");
        assertThatThrownBy(() -> texts.put("a", noise(2), Condition.NONE))
                .isInstanceOf(StoreUnavailableException.class);
        assertThat(store.names(CHUNKS)).hasSize(6);

        MeterRegistry metrics = new SimpleMeterRegistry();
        rig.own(new RoutingDb(new FaultyStore(store), "sweeper", metrics, new Random(), Duration.ofMillis(50)))
                .folder("texts", TEXT);

        eventually().until(() -> metrics.counter("evenkeel.store.chunks.swept").count() == 3);
        assertThat(store.names(CHUNKS)).hasSize(3);
        assertThat(texts.get("a").orElseThrow().value().equals(noise(1))).isTrue();
    }

    @Test
    void aSlowWriterWhoseChunksWereSweptUploadsThemAgain() {
        Chunks sweeper = new Chunks(store, "folders/texts", CHUNKS, () -> "unused");
        once(() -> assertThat(List.of(sweeper.sweep(), sweeper.sweep())).containsExactly(0, 3), "folders/texts");

        texts.put("a", noise(1), Condition.NONE);

        assertThat(texts.get("a").orElseThrow().value().equals(noise(1))).isTrue();
    }

    @Test
    void aLostChunkIsDamageAndNotADeletion() {
        texts.put("a", noise(1), Condition.NONE);
        store.commit(Transaction.delete(CHUNKS, store.names(CHUNKS).subList(0, 1)));

        assertThatThrownBy(() -> texts.get("a")).hasMessageContaining("a chunk is missing");
    }

    /** Runs something just before the next commit to a directory. */
    private void once(Runnable action, String directory) {
        AtomicBoolean done = new AtomicBoolean();
        faults.beforeCommit = transaction -> {
            if (transaction.directory().equals(directory) && !done.getAndSet(true)) {
                action.run();
            }
        };
    }

    private void beforeChunksAreRead(Runnable action) {
        AtomicBoolean done = new AtomicBoolean();
        faults.beforeGet = keys -> {
            if (keys.stream().anyMatch(key -> key.directory().equals(CHUNKS)) && !done.getAndSet(true)) {
                action.run();
            }
        };
    }
}
