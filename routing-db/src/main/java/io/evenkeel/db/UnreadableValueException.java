package io.evenkeel.db;

import io.evenkeel.db.store.StoreKey;

/** A stored value is damaged, or in a newer format than this release reads. */
public final class UnreadableValueException extends RuntimeException {
    private final long revision;
    private final boolean newer;

    private UnreadableValueException(String message, long revision, boolean newer) {
        super(message, null, false, false);
        this.revision = revision;
        this.newer = newer;
    }

    static UnreadableValueException newer(StoreKey key, long revision, long format, int known) {
        return new UnreadableValueException(
                key + " is stored in format " + Long.toUnsignedString(format) + ", and this release reads up to "
                        + known + "; upgrade this process",
                revision,
                true);
    }

    public static UnreadableValueException damaged(StoreKey key, long revision, String reason) {
        return new UnreadableValueException(
                key + " is damaged (" + reason + "); restore the key, or delete it from the store", revision, false);
    }

    /** A write that is conditional on this revision may replace the value. No other may. */
    public long revision() {
        return revision;
    }

    /** Whether a later release wrote the value, as opposed to its being damaged. */
    public boolean newer() {
        return newer;
    }
}
