package io.evenkeel.db;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.db.store.StoreKey;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ChangeQueueTest {
    private final UnreadableValueException damage =
            UnreadableValueException.damaged(new StoreKey("tables", "c"), 2, "wrong checksum");

    private final Queue<Runnable> thread = new ArrayDeque<>();
    private final List<Changes<String>> heard = new ArrayList<>();
    private final ChangeQueue<String> queue = new ChangeQueue<>(thread::add, heard::add);

    @Test
    void aSlowListenerGetsOneBatchWithTheLastWordOnEachName() {
        queue.accept(new Changes<>(
                "store", 1, Map.of("a", at(1), "b", at(1), "c", at(1)), Set.of("d"), Map.of("e", damage)));
        queue.accept(new Changes<>("store", 2, Map.of("d", at(2), "e", at(2)), Set.of("b"), Map.of("c", damage)));
        assertThat(heard).isEmpty();

        thread.forEach(Runnable::run);

        assertThat(heard)
                .containsExactly(new Changes<>(
                        "store", 2, Map.of("a", at(1), "d", at(2), "e", at(2)), Set.of("b"), Map.of("c", damage)));
    }

    @Test
    void batchesOfDifferentStoresStayApart() {
        Changes<String> old = new Changes<>("old", 7, Map.of("a", at(7)), Set.of(), Map.of());
        Changes<String> wiped = new Changes<>("new", 0, Map.of(), Set.of("a"), Map.of());

        queue.accept(old);
        queue.accept(wiped);
        thread.forEach(Runnable::run);

        assertThat(heard).containsExactly(old, wiped);
    }

    private static Stored<String> at(long revision) {
        return new Stored<>("value", revision);
    }
}
