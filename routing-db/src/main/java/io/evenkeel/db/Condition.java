package io.evenkeel.db;

import io.evenkeel.db.store.Check;
import io.evenkeel.db.store.Entry;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** What must be true, at the instant of a write, for it to apply. */
public final class Condition {
    public static final Condition NONE = new Condition(Optional.empty(), OptionalLong.empty());

    /** No commit has revision 0, so it is the revision of what was never written. */
    public static final Condition ABSENT = atRevision(0);

    private final Optional<Fence> fence;
    private final OptionalLong revision;

    private Condition(Optional<Fence> fence, OptionalLong revision) {
        this.fence = fence;
        this.revision = revision;
    }

    /** That the value is the one written at this revision; for 0, that there is none. */
    public static Condition atRevision(long revision) {
        return new Condition(Optional.empty(), OptionalLong.of(revision));
    }

    public Condition and(Fence fence) {
        return new Condition(Optional.of(fence), revision);
    }

    List<Check> fence() {
        return fence.map(Fence::checks).orElse(List.of());
    }

    /** The registration that a write is made under; empty without a fence. */
    String writer() {
        return fence.map(held -> held.registration().name()).orElse("");
    }

    boolean namesRevision() {
        return revision.isPresent();
    }

    boolean accepts(@Nullable Entry current) {
        return revision.isEmpty() || revision.getAsLong() == (current == null ? 0 : current.revision());
    }
}
