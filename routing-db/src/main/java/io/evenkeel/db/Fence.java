package io.evenkeel.db;

import io.evenkeel.db.store.Check;
import io.evenkeel.db.store.StoreKey;
import java.util.List;

/**
 * Proof of an {@link Ownership}, which the store checks as part of a write. It holds while the member's registration
 * stands and nobody has joined the group since. Those are the only two ways in which a member can lose a key.
 *
 * @param epoch the revision of the group's last join
 */
public record Fence(StoreKey registration, long epoch) {
    List<Check> checks() {
        return List.of(
                new Check.Present(registration),
                new Check.AtRevision(StoreKey.clockOf(registration.directory()), epoch));
    }
}
