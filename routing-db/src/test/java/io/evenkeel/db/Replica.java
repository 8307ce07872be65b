package io.evenkeel.db;

import static io.evenkeel.db.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** What a worker would hold of a folder. Every look at it also checks that no revision ever went back. */
final class Replica<T> implements Consumer<Changes<T>> {
    private final List<Changes<T>> batches = new CopyOnWriteArrayList<>();

    /** Starts watching, and waits for the first batch. */
    static <T> Replica<T> of(Folder<T> folder) {
        Replica<T> replica = new Replica<>();
        folder.watch(replica);
        eventually().until(() -> !replica.batches.isEmpty());
        return replica;
    }

    /** The identity of the store, as a new watch learns it. */
    static String identityOf(RoutingDb db) {
        return of(db.tables()).last().identity();
    }

    @Override
    public void accept(Changes<T> changes) {
        batches.add(changes);
    }

    List<Changes<T>> batches() {
        return List.copyOf(batches);
    }

    Changes<T> last() {
        return batches.get(batches.size() - 1);
    }

    Map<String, T> values() {
        return valuesAt(Long.MAX_VALUE);
    }

    /** The values as they stood when a batch first promised this revision. */
    Map<String, T> onReaching(long revision) {
        eventually().until(() -> !batches.isEmpty() && last().revision() >= revision);
        return valuesAt(revision);
    }

    private Map<String, T> valuesAt(long revision) {
        Map<String, T> values = new HashMap<>();
        Map<String, Long> highest = new HashMap<>();
        for (Changes<T> batch : batches) {
            advance(highest, batch.identity(), batch.revision());
            batch.put().forEach((name, stored) -> {
                advance(highest, batch.identity() + name, stored.revision());
                values.put(name, stored.value());
            });
            batch.removed().forEach(values::remove);
            if (batch.revision() >= revision) {
                break;
            }
        }
        return values;
    }

    private static void advance(Map<String, Long> highest, String what, long revision) {
        assertThat(revision).as("revision of %s", what).isGreaterThanOrEqualTo(highest.getOrDefault(what, 0L));
        highest.put(what, revision);
    }
}
