package io.evenkeel.config.merge;

import io.evenkeel.db.config.StoredService;
import io.evenkeel.db.config.StoredService.Accepted;

/** What a write did to a service's settings. */
public enum Effect {
    CREATED,
    CHANGED,
    TOMBSTONED,
    /** Its file is back, with the settings that it had. */
    REVIVED,
    REMOVED,
    /** An operator's settings stand, because the file has not changed since. */
    HELD,
    UNCHANGED;

    public static Effect between(StoredService before, StoredService after) {
        Accepted old = before.accepted();
        Accepted next = after.accepted();
        if (next == null) {
            return old == null ? UNCHANGED : REMOVED;
        } else if (old == null) {
            return CREATED;
        } else if (!old.revision().equals(next.revision())) {
            return CHANGED;
        } else if ((old.tombstonedUntil() == null) != (next.tombstonedUntil() == null)) {
            return next.tombstonedUntil() == null ? REVIVED : TOMBSTONED;
        }
        return next.held() ? HELD : UNCHANGED;
    }
}
