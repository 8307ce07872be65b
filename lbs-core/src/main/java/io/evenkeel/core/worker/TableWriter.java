package io.evenkeel.core.worker;

import io.evenkeel.api.RoutingTable;
import io.evenkeel.db.Condition;
import io.evenkeel.db.ConditionFailedException;
import io.evenkeel.db.Fence;
import io.evenkeel.db.Folder;
import io.evenkeel.db.Stored;
import io.evenkeel.db.UnreadableValueException;
import io.evenkeel.db.store.StoreUnavailableException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to store a table. It is conditional on the fence, so only the owner writes, and on the revision that the
 * owner carried on from, so the last write of the previous owner is never lost.
 */
record TableWriter(Folder<RoutingTable> tables, String service, Fence fence, long revision) {
    /** A joining worker fences everyone only until they have seen it, which takes milliseconds. */
    private static final Duration FENCED_RETRY = Duration.ofMillis(50);

    private static final Duration FAILED_RETRY = Duration.ofMillis(500);

    private static final Duration REFUSED_RETRY = Duration.ofSeconds(5);

    sealed interface WriteResult {}

    record Succeeded(long revision) implements WriteResult {}

    /** The store holds something else: {@code current}, or nothing. */
    record Overtaken(@Nullable Stored<RoutingTable> current) implements WriteResult {}

    /** {@code trouble} is null when the fence failed, which is routine. */
    record Retry(Duration after, @Nullable String trouble) implements WriteResult {}

    /** Blocks. A null table is deleted. */
    WriteResult write(@Nullable RoutingTable table) {
        try {
            return attempt(table, revision);
        } catch (StoreUnavailableException | UnreadableValueException e) {
            return new Retry(FAILED_RETRY, String.valueOf(e.getMessage()));
        } catch (RuntimeException e) {
            // Such as a table too large to store. The loop waits for a result, and would otherwise stall unseen.
            return new Retry(REFUSED_RETRY, e.toString());
        }
    }

    private WriteResult attempt(@Nullable RoutingTable table, long expected) {
        Condition condition = Condition.atRevision(expected).and(fence);
        try {
            try {
                return new Succeeded(
                        table == null ? tables.delete(service, condition) : tables.put(service, table, condition));
            } catch (ConditionFailedException e) {
                return e.fenced()
                        ? new Retry(FENCED_RETRY, null)
                        : new Overtaken(tables.get(service).orElse(null));
            }
        } catch (UnreadableValueException e) {
            // A damaged table is no use to anyone. One from a later release is, and is left alone.
            if (e.newer() || e.revision() == expected) {
                throw e;
            }
            return attempt(table, e.revision());
        }
    }
}
