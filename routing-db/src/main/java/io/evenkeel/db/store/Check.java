package io.evenkeel.db.store;

import org.jspecify.annotations.Nullable;

/** Something that must be true of a key for a transaction to apply. */
public sealed interface Check {
    StoreKey key();

    /** Whether it is true of a key that has this entry, or none. */
    boolean holds(@Nullable Entry entry);

    /** That the key is still as it was read. */
    static Check unchanged(StoreKey key, @Nullable Entry read) {
        return read == null ? new Absent(key) : new AtRevision(key, read.revision());
    }

    record Present(StoreKey key) implements Check {
        @Override
        public boolean holds(@Nullable Entry entry) {
            return entry != null;
        }
    }

    record Absent(StoreKey key) implements Check {
        @Override
        public boolean holds(@Nullable Entry entry) {
            return entry == null;
        }
    }

    record AtRevision(StoreKey key, long revision) implements Check {
        @Override
        public boolean holds(@Nullable Entry entry) {
            return entry != null && entry.revision() == revision;
        }
    }
}
