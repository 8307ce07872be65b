package io.evenkeel.core.capacity;

import io.evenkeel.control.checkpoint.LearnedCapacity;
import io.evenkeel.db.Codec;
import io.evenkeel.db.Folder;
import io.evenkeel.db.RoutingDb;
import java.io.IOException;

/** Earlier releases do not read this folder. */
final class CapacityCodec implements Codec<LearnedCapacity> {
    /** By service. */
    static Folder<LearnedCapacity> in(RoutingDb db) {
        return db.folder("capacity", new CapacityCodec());
    }

    @Override
    public int format() {
        return 1;
    }

    @Override
    public byte[] encode(LearnedCapacity state) {
        return state.toByteArray();
    }

    @Override
    public LearnedCapacity decode(int format, byte[] bytes) throws IOException {
        return LearnedCapacity.parseFrom(bytes);
    }
}
