package io.evenkeel.core.trouble;

import io.evenkeel.db.Codec;
import io.evenkeel.db.Folder;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.proto.v1.Journal;
import java.io.IOException;

/** Earlier releases read neither folder. */
final class JournalCodec implements Codec<Journal> {
    private JournalCodec() {}

    /** By service. */
    static Folder<Journal> ofServices(RoutingDb db) {
        return db.folder("events", new JournalCodec());
    }

    static Folder<Journal> ofDatacenter(RoutingDb db) {
        return db.folder("datacenter", new JournalCodec());
    }

    @Override
    public int format() {
        return 1;
    }

    @Override
    public byte[] encode(Journal journal) {
        return journal.toByteArray();
    }

    @Override
    public Journal decode(int format, byte[] bytes) throws IOException {
        return Journal.parseFrom(bytes);
    }
}
