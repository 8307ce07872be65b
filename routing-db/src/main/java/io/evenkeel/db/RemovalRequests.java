package io.evenkeel.db;

import com.google.common.primitives.Longs;

/**
 * Operators' requests to remove a service. Only its owner writes a table, so it deletes that, and then the request. Each
 * value is the revision of the table that the operator saw, and no other is deleted.
 */
public final class RemovalRequests implements Codec<Long> {
    /** In place of a revision: whatever the table holds. */
    public static final long FORCED = -1;

    private RemovalRequests() {}

    public static Folder<Long> in(RoutingDb db) {
        return db.folder("removals", new RemovalRequests());
    }

    @Override
    public int format() {
        return 1;
    }

    @Override
    public byte[] encode(Long revision) {
        return Longs.toByteArray(revision);
    }

    @Override
    public Long decode(int format, byte[] bytes) {
        return Longs.fromByteArray(bytes);
    }
}
