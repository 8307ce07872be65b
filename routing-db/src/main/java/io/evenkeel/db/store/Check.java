package io.evenkeel.db.store;

import org.jspecify.annotations.Nullable;

/** Something that must be true of a key for a transaction to apply. */
public sealed interface Check {
    Key key();

    /** Whether it is true of a key that has this entry, or none. */
    boolean holds(@Nullable Entry entry);

    /** That the key is still as it was read. */
    static Check unchanged(Key key, @Nullable Entry read) {
        return read == null ? new Absent(key) : new AtRevision(key, read.revision());
    }

    record Present(Key key) implements Check {
        @Override
        public boolean holds(@Nullable Entry entry) {
            return entry != null;
        }
    }

    record Absent(Key key) implements Check {
        @Override
        public boolean holds(@Nullable Entry entry) {
            return entry == null;
        }
    }

    record AtRevision(Key key, long revision) implements Check {
        @Override
        public boolean holds(@Nullable Entry entry) {
            return entry != null && entry.revision() == revision;
        }
    }
}
