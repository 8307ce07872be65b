package io.evenkeel.db.zookeeper;

import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.OptionalLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A file with the number of the last change that the log has on disk, and its complement as a check. It is written after the
 * log is synced and is never synced itself. So it costs no wait, and a power cut can leave it behind the log but never ahead.
 */
final class CommitMark implements Closeable {
    private static final Logger log = LoggerFactory.getLogger(CommitMark.class);

    private static final int BYTES = 2 * Long.BYTES;

    private final Path path;
    /** Not a channel, which an interrupt would close. */
    private final RandomAccessFile file;

    CommitMark(Path path) throws IOException {
        this.path = path;
        this.file = new RandomAccessFile(path.toFile(), "rw");
    }

    /** Empty if the folder has none yet, or it is damaged. */
    synchronized OptionalLong read() throws IOException {
        if (file.length() >= BYTES) {
            file.seek(0);
            long zxid = file.readLong();
            if (file.readLong() == ~zxid) {
                return OptionalLong.of(zxid);
            }
        }
        if (file.length() > 0) {
            log.warn("{} is damaged, so the store's log is judged by its shape alone", path);
        }
        return OptionalLong.empty();
    }

    synchronized void write(long zxid) throws IOException {
        file.seek(0);
        file.write(ByteBuffer.allocate(BYTES).putLong(zxid).putLong(~zxid).array());
    }

    @Override
    public synchronized void close() throws IOException {
        file.close();
    }
}
