package io.evenkeel.db.zookeeper;

import io.evenkeel.api.HostPort;
import io.evenkeel.db.store.StoreAddress;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.zookeeper.server.NIOServerCnxnFactory;
import org.apache.zookeeper.server.PurgeTxnLog;
import org.apache.zookeeper.server.ZooKeeperServer;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A ZooKeeper server in this process, on a free port of the loopback address, with its files in a locked folder. */
public final class EmbeddedZooKeeper implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(EmbeddedZooKeeper.class);
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final int TICK_MILLIS = 500;
    private static final int SNAPSHOTS_KEPT = 3;

    /** Closing a second channel to a lock file would release this process's lock, so none is ever opened. */
    private static final Set<Path> OPEN = ConcurrentHashMap.newKeySet();

    static {
        // ZooKeeper takes these from nowhere else. By default it grows a log by 64 MB at a time, up to 4 GB.
        System.getProperties().putIfAbsent("zookeeper.preAllocSize", "1024");
        System.getProperties().putIfAbsent("zookeeper.snapSizeLimitInKb", "32768");
        System.getProperties().putIfAbsent("zookeeper.jmx.log4j.disable", "true");
        System.getProperties().putIfAbsent("zookeeper.nio.numWorkerThreads", "2");
    }

    private final Path folder;
    private final FileChannel lock;
    private final File data;
    private final NIOServerCnxnFactory listener = new NIOServerCnxnFactory();
    private final FileTxnSnapLog files;

    public static EmbeddedZooKeeper start(Path folder) throws DataFolderException {
        Path real;
        try {
            real = (Files.isDirectory(folder) ? folder : Files.createDirectories(folder)).toRealPath();
        } catch (FileAlreadyExistsException e) {
            throw new DataFolderException(folder, "is a file; choose another with --data", e);
        } catch (IOException e) {
            throw unwritable(folder, e);
        }
        if (!OPEN.add(real)) {
            throw inUse(folder);
        }
        try {
            return new EmbeddedZooKeeper(real);
        } catch (DataFolderException e) {
            OPEN.remove(real);
            throw e;
        }
    }

    private EmbeddedZooKeeper(Path folder) throws DataFolderException {
        this.folder = folder;
        this.data = folder.resolve("zookeeper").toFile();
        this.lock = lock(folder);
        try {
            files = new FileTxnSnapLog(data, data);
            ZooKeeperServer server = new ZooKeeperServer(files, TICK_MILLIS, "");
            server.startdata();
            List<Long> stale = List.copyOf(server.getZKDatabase().getSessions());
            listener.configure(new InetSocketAddress(LOOPBACK, 0), 0);
            listener.startup(server);
            // These belong to a process that crashed. Nobody should wait for its membership to expire.
            stale.forEach(server::expire);
        } catch (IOException | RuntimeException e) {
            release();
            throw e instanceof FileTxnSnapLog.DatadirException
                    ? unwritable(folder, e)
                    : new DataFolderException(
                            folder, "is damaged (" + e + "); restore it, or move it away to start afresh", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            release();
            throw new DataFolderException(folder, "was not opened: interrupted", e);
        }
    }

    public StoreAddress address() {
        return new StoreAddress(
                StoreAddress.Kind.ZOOKEEPER,
                List.of(new HostPort(LOOPBACK.getHostAddress(), listener.getLocalPort())),
                StoreAddress.DEFAULT_PREFIX);
    }

    /** Deletes the snapshots and logs that recovery no longer needs. */
    public void purge() {
        try {
            PurgeTxnLog.purge(data, data, SNAPSHOTS_KEPT);
        } catch (IOException e) {
            log.warn("Cannot purge old files from {}: {}", data, e.toString());
        }
    }

    @Override
    public void close() {
        listener.shutdown();
        try {
            files.close();
        } catch (IOException e) {
            log.warn("Cannot close the files in {}: {}", data, e.toString());
        }
        release();
        OPEN.remove(folder);
    }

    private static FileChannel lock(Path folder) throws DataFolderException {
        try {
            FileChannel channel =
                    FileChannel.open(folder.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
            if (channel.tryLock() != null) {
                return channel;
            }
            channel.close();
        } catch (IOException e) {
            throw unwritable(folder, e);
        }
        throw inUse(folder);
    }

    private void release() {
        try {
            lock.close();
        } catch (IOException e) {
            log.warn("Cannot unlock {}: {}", folder, e.toString());
        }
    }

    private static DataFolderException inUse(Path folder) {
        return new DataFolderException(
                folder, "is in use by another Evenkeel; stop that one, or choose another folder with --data", null);
    }

    private static DataFolderException unwritable(Path folder, Exception cause) {
        return new DataFolderException(
                folder, "cannot be written; check its permissions, or choose another with --data", cause);
    }
}
