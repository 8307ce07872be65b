package io.evenkeel.config.admin;

import io.evenkeel.config.merge.Effect;
import io.evenkeel.db.config.StoredService;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an operation did to one service, or would do.
 *
 * @param error why its file was refused, or why it was left alone
 */
public record Outcome(
        StoredService before, StoredService after, @Nullable String error) {

    public Effect effect() {
        return Effect.between(before, after);
    }

    /** Empty unless settings were replaced by others. */
    public List<String> diff() {
        return effect() == Effect.CHANGED
                ? Diff.between(before.config().orElseThrow(), after.config().orElseThrow())
                : List.of();
    }
}
