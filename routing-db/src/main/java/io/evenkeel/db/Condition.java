package io.evenkeel.db;

import io.evenkeel.db.store.Check;
import io.evenkeel.db.store.Entry;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** What must be true, at the instant of a write, for it to apply. */
public final class Condition {
    public static final Condition NONE = new Condition(List.of(), OptionalLong.empty());

    /** No commit has revision 0, so it is the revision of what was never written. */
    public static final Condition ABSENT = atRevision(0);

    private final List<Check> fence;
    private final OptionalLong revision;

    private Condition(List<Check> fence, OptionalLong revision) {
        this.fence = fence;
        this.revision = revision;
    }

    /** That the value is the one written at this revision; for 0, that there is none. */
    public static Condition atRevision(long revision) {
        return new Condition(List.of(), OptionalLong.of(revision));
    }

    public static Condition fenced(Fence fence) {
        return NONE.and(fence);
    }

    public Condition and(Fence fence) {
        return new Condition(fence.checks(), revision);
    }

    List<Check> fence() {
        return fence;
    }

    boolean namesRevision() {
        return revision.isPresent();
    }

    boolean accepts(@Nullable Entry current) {
        return revision.isEmpty() || revision.getAsLong() == (current == null ? 0 : current.revision());
    }
}
