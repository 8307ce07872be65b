package io.evenkeel.db.zookeeper;

import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.LongStream;
import org.apache.zookeeper.server.DataTree;
import org.apache.zookeeper.server.Request;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;
import org.apache.zookeeper.server.persistence.SnapshotInfo;
import org.apache.zookeeper.server.persistence.Util;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * ZooKeeper's snapshots and logs, which refuse to load if changes are missing. By itself it takes zeros, or the end of a file,
 * for the end of the log, and counts on other members for the rest. An embedded server has no others.
 */
final class CheckedTxnLog extends FileTxnSnapLog {
    private static final Logger log = LoggerFactory.getLogger(CheckedTxnLog.class);

    private final CommitMark mark;
    /** Used by ZooKeeper's one logging thread. */
    private long appended;

    CheckedTxnLog(DataFolder folder) throws IOException {
        super(folder.zookeeper().toFile(), folder.zookeeper().toFile());
        mark = new CommitMark(folder.commitMark());
    }

    @Override
    public long restore(DataTree tree, Map<Long, Integer> sessions, PlayBackListener listener) throws IOException {
        OptionalLong committed = mark.read();
        List<File> logs = Util.sortDataDir(getDataLogDir().listFiles(), "log", false).stream()
                .filter(file -> Util.isLogFileName(file.getName()))
                .toList();
        if (committed.isEmpty() && !logs.isEmpty()) {
            LogFile.requireWhole(logs.get(0).toPath());
        }
        LongStream.Builder replayed = LongStream.builder();
        long last = super.restore(tree, sessions, (header, change, digest) -> {
            replayed.add(header.getZxid());
            listener.onTxnLoaded(header, change, digest);
        });
        SnapshotInfo snapshot = getLastSnapshotInfo();
        requireConsecutive(snapshot.zxid, replayed.build().toArray());
        requireReached(last, committed.orElse(last));
        for (File newest : findNRecentSnapshots(1)) {
            if (Util.getZxidFromName(newest.getName(), "snapshot") > snapshot.zxid) {
                log.warn("{} is damaged. Nothing is lost: an earlier snapshot and the logs had all of it", newest);
            }
        }
        mark.write(last);
        return last;
    }

    /** A lone server numbers its changes one by one. */
    private static void requireConsecutive(long snapshot, long[] replayed) throws IOException {
        long expected = snapshot + 1;
        for (long zxid : replayed) {
            if (zxid > expected) {
                throw new IOException("its logs lack changes " + expected + " to " + (zxid - 1));
            }
            expected = Math.max(expected, zxid + 1);
        }
    }

    /** A disk that loses power may tear the record that it wrote last, even one that it had confirmed. */
    private void requireReached(long last, long committed) throws IOException {
        if (last < committed - 1) {
            throw new IOException("its logs end at change " + last + ", and " + committed + " were stored");
        }
        if (last < committed) {
            log.warn("The last of {} changes in {} is torn, and is left out", committed, getDataLogDir());
        }
    }

    @Override
    public boolean append(Request request) throws IOException {
        boolean logged = super.append(request);
        if (logged) {
            appended = request.getHdr().getZxid();
        }
        return logged;
    }

    /** No client hears of a change before this returns. */
    @Override
    public void commit() throws IOException {
        super.commit();
        if (appended != 0) {
            mark.write(appended);
        }
    }

    @Override
    public void close() throws IOException {
        try (mark) {
            super.close();
        }
    }
}
