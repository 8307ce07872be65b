package io.evenkeel.db.zookeeper;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Judges ZooKeeper's newest log by its shape, for a folder with no {@link CommitMark}. After a header, each record is a checksum,
 * a length, that many bytes and an end mark. ZooKeeper pads the file with zeros ahead of them, so a crash leaves at most one
 * torn record and then zeros.
 */
final class LogFile {
    static final int PADDED_TO_BYTES = 1 << 20;

    private static final int HEADER_BYTES = 16;
    private static final int RECORD_HEAD_BYTES = Long.BYTES + Integer.BYTES;
    private static final byte END_MARK = 'B';

    private LogFile() {}

    static void requireWhole(Path file) throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file));
        long end = endOfRecords(bytes);
        if (end > bytes.limit() && bytes.limit() < PADDED_TO_BYTES) {
            throw new IOException(file.getFileName() + " is cut short, at " + bytes.limit() + " bytes");
        }
        for (long at = end; at < bytes.limit(); at++) {
            if (bytes.get((int) at) != 0) {
                throw new IOException(file.getFileName() + " cannot be read just before byte " + end);
            }
        }
    }

    /** Where the first record that is not whole would end, which may be past the end of the file. */
    private static long endOfRecords(ByteBuffer bytes) {
        long at = HEADER_BYTES;
        while (at + RECORD_HEAD_BYTES <= bytes.limit()) {
            int length = bytes.getInt((int) at + Long.BYTES);
            if (length <= 0) {
                break;
            }
            at += RECORD_HEAD_BYTES + (long) length + 1;
            if (at > bytes.limit() || bytes.get((int) at - 1) != END_MARK) {
                return at;
            }
        }
        return at + RECORD_HEAD_BYTES;
    }
}
