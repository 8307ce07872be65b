package io.evenkeel.db.zookeeper;

import static java.util.Objects.requireNonNullElse;

import io.evenkeel.api.HostPort;
import io.evenkeel.db.store.Loop;
import io.evenkeel.db.store.StoreAddress;
import io.evenkeel.db.store.StoreLogin;
import io.evenkeel.db.store.StoreOptions;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.apache.zookeeper.server.NIOServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;
import org.apache.zookeeper.server.persistence.Util;
import org.apache.zookeeper.util.ServiceUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A ZooKeeper server in this process, on a free port of the loopback address. It purges its own old files, and starts
 * again if it stops, as it does when the disk fills.
 */
public final class EmbeddedZooKeeper implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(EmbeddedZooKeeper.class);
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final int TICK_MILLIS = 500;
    private static final int SNAPSHOTS_KEPT = 3;
    private static final Duration UPKEEP = Duration.ofSeconds(2);

    static {
        // ZooKeeper takes these from nowhere else. By default it grows a log by 64 MB at a time, up to 4 GB.
        System.getProperties().putIfAbsent("zookeeper.preAllocSize", "1024");
        System.getProperties().putIfAbsent("zookeeper.snapSizeLimitInKb", "16384");
        System.getProperties().putIfAbsent("zookeeper.nio.numWorkerThreads", "2");
        // It would end the whole process when it cannot write a snapshot, and clients would lose their tables.
        ServiceUtils.setSystemExitProcedure(status -> {
            throw new UncheckedIOException(new IOException("ZooKeeper gave up, with status " + status));
        });
    }

    private final DataFolder folder;
    private final StoreLogin login;
    private final int port;
    private final Loop upkeep;
    private volatile Server server;

    // The upkeep's own.
    private boolean stopped;

    public static EmbeddedZooKeeper start(Path path) throws DataFolderException {
        DataFolder folder = DataFolder.lock(path);
        try {
            return new EmbeddedZooKeeper(folder);
        } catch (DataFolderException e) {
            folder.close();
            throw e;
        }
    }

    private EmbeddedZooKeeper(DataFolder folder) throws DataFolderException {
        this.folder = folder;
        this.login = folder.login();
        this.server = Server.start(folder, 0);
        this.port = server.listener().getLocalPort();
        this.upkeep = new Loop("zookeeper-upkeep", this::keepUp);
    }

    StoreAddress address() {
        return new StoreAddress(
                StoreAddress.Kind.ZOOKEEPER,
                List.of(new HostPort(LOOPBACK.getHostAddress(), port)),
                StoreAddress.DEFAULT_PREFIX);
    }

    StoreOptions options() {
        return StoreOptions.DEFAULTS.withLogin(login);
    }

    private void keepUp() throws InterruptedException {
        Thread.sleep(UPKEEP.toMillis());
        File data = folder.zookeeper().toFile();
        if (!stopped && !server.zooKeeper().isRunning()) {
            log.error("The embedded ZooKeeper has stopped, and will be started again. Is the disk of {} full?", data);
            stopped = true;
            server.close();
        }
        try {
            if (stopped) {
                server = Server.start(folder, port);
                stopped = false;
            }
            server.purge();
        } catch (IOException e) {
            log.debug("Cannot look after {}", data, e);
        }
    }

    @Override
    public void close() {
        upkeep.close();
        server.close();
        folder.close();
    }

    private record Server(FileTxnSnapLog files, ZooKeeperServer zooKeeper, NIOServerCnxnFactory listener) {
        static Server start(DataFolder folder, int port) throws DataFolderException {
            File data = folder.zookeeper().toFile();
            FileTxnSnapLog files;
            try {
                files = new FileTxnSnapLog(data, data);
            } catch (IOException e) {
                throw folder.unwritable(e);
            }
            Server server = new Server(files, new ZooKeeperServer(files, TICK_MILLIS, ""), new NIOServerCnxnFactory());
            try {
                server.serve(port);
                return server;
            } catch (UncheckedIOException e) {
                server.close();
                throw folder.unwritable(e);
            } catch (IOException | RuntimeException e) {
                server.close();
                throw folder.damaged(
                        String.valueOf(e.getMessage()).lines().findFirst().orElse(""), e);
            }
        }

        private void serve(int port) throws IOException {
            try {
                zooKeeper.startdata();
                List<Long> stale = List.copyOf(zooKeeper.getZKDatabase().getSessions());
                listener.configure(new InetSocketAddress(LOOPBACK, port), 0);
                listener.startup(zooKeeper);
                // These belong to a process that crashed. Nobody should wait for its membership to expire.
                stale.forEach(zooKeeper::expire);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new IOException("interrupted", e);
            }
        }

        /** Deletes what the oldest snapshot that we keep does not need. ZooKeeper's own purge prints to stdout. */
        void purge() throws IOException {
            List<File> snapshots = files.findNValidSnapshots(SNAPSHOTS_KEPT);
            if (snapshots.size() < SNAPSHOTS_KEPT) {
                return;
            }
            long oldest = zxid(snapshots.get(SNAPSHOTS_KEPT - 1));
            List<File> needed = List.of(files.getSnapshotLogs(oldest));
            for (File file : requireNonNullElse(files.getSnapDir().listFiles(), new File[0])) {
                if (zxid(file) >= 0 && zxid(file) < oldest && !needed.contains(file)) {
                    Files.delete(file.toPath());
                }
            }
        }

        /** Where a snapshot or log begins; -1 for any other file. */
        private static long zxid(File file) {
            return Math.max(
                    Util.getZxidFromName(file.getName(), "snapshot"), Util.getZxidFromName(file.getName(), "log"));
        }

        void close() {
            if (listener.getZooKeeperServer() != null) {
                listener.shutdown();
            }
            try {
                files.close();
            } catch (IOException e) {
                log.debug("Cannot close the embedded ZooKeeper's files", e);
            }
        }
    }
}
