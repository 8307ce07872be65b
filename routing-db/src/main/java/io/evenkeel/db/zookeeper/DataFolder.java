package io.evenkeel.db.zookeeper;

import io.evenkeel.db.store.StoreLogin;
import io.evenkeel.db.store.Transaction;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The embedded store's folder, held under a lock that the kernel drops when this process dies. */
final class DataFolder implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(DataFolder.class);

    /** Closing a second channel to a lock file would release this process's lock, so none is ever opened. */
    private static final Set<Path> OPEN = ConcurrentHashMap.newKeySet();

    static final String USER = "evenkeel";
    private static final String SECRET = "secret";

    /** A UUID. */
    private static final int SECRET_BYTES = 36;

    private final Path path;
    private final FileChannel lock;

    private DataFolder(Path path, FileChannel lock) {
        this.path = path;
        this.lock = lock;
    }

    static DataFolder lock(Path folder) throws DataFolderException {
        Path path;
        try {
            path = (Files.isDirectory(folder) ? folder : Files.createDirectories(folder)).toRealPath();
        } catch (FileAlreadyExistsException e) {
            throw new DataFolderException(folder, "is a file; choose another with --data", e);
        } catch (IOException e) {
            throw unwritable(folder, e);
        }
        if (OPEN.add(path)) {
            try {
                FileChannel channel =
                        FileChannel.open(path.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
                if (channel.tryLock() != null) {
                    return new DataFolder(path, channel);
                }
                channel.close();
            } catch (IOException e) {
                OPEN.remove(path);
                throw unwritable(folder, e);
            }
            OPEN.remove(path);
        }
        throw new DataFolderException(
                folder, "is in use by another Evenkeel; stop that one, or choose another folder with --data", null);
    }

    Path path() {
        return path;
    }

    /** Where ZooKeeper keeps its snapshots and logs. */
    Path zookeeper() {
        return path.resolve("zookeeper");
    }

    /** Outside {@link #zookeeper}, so that it also tells if all of that is gone. */
    Path commitMark() {
        return path.resolve("committed");
    }

    /** Any user of this machine can dial a loopback port. Our nodes open only to those who can read this secret. */
    StoreLogin login() throws DataFolderException {
        Path secret = path.resolve(SECRET);
        try {
            if (!Files.exists(secret) && !Files.exists(zookeeper())) {
                Path partial = Files.createTempFile(path, "secret", null); // Readable by its owner alone.
                Files.writeString(partial, UUID.randomUUID().toString(), StandardOpenOption.SYNC);
                Files.move(partial, secret, StandardCopyOption.ATOMIC_MOVE);
            }
            if (!Files.exists(secret) || Files.size(secret) < SECRET_BYTES) {
                throw damaged("its file 'secret' is missing or cut short", null);
            }
            if (!Files.isReadable(secret)) {
                throw new DataFolderException(path, "belongs to another user; choose another with --data", null);
            }
        } catch (DataFolderException e) {
            throw e;
        } catch (IOException e) {
            throw unwritable(e);
        }
        return loginIn(path);
    }

    /** For a folder that another process holds, and has made ready. */
    static StoreLogin loginIn(Path folder) {
        return new StoreLogin(USER, folder.resolve(SECRET));
    }

    DataFolderException damaged(String reason, @Nullable Exception cause) {
        return new DataFolderException(
                path,
                "is damaged (" + reason + "); restore a copy of it, or move it away, start afresh, give"
                        + " `evenkeel config restore` the newest of its backups, and repeat any drains",
                cause);
    }

    DataFolderException unwritable(Exception cause) {
        return unwritable(path, cause);
    }

    private static DataFolderException unwritable(Path folder, Exception cause) {
        return new DataFolderException(
                folder,
                isOnFullDisk(folder)
                        ? "is on a disk that is full; free some space"
                        : "cannot be written; check its permissions and free space, or choose another with --data",
                cause);
    }

    /** A write that failed for lack of room may leave a little of it. */
    static boolean isOnFullDisk(Path folder) {
        return folder.toFile().getTotalSpace() > 0 && folder.toFile().getUsableSpace() < Transaction.MAX_BYTES;
    }

    @Override
    public void close() {
        try {
            lock.close();
        } catch (IOException e) {
            log.warn("Cannot unlock {}: {}", path, e.toString());
        }
        OPEN.remove(path);
    }
}
