package io.evenkeel.db.zookeeper;

import static java.util.Objects.requireNonNullElse;

import io.evenkeel.api.HostPort;
import io.evenkeel.db.store.Loop;
import io.evenkeel.db.store.StoreAddress;
import io.evenkeel.db.store.StoreLogin;
import io.evenkeel.db.store.StoreOptions;
import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.server.DataNode;
import org.apache.zookeeper.server.NIOServerCnxnFactory;
import org.apache.zookeeper.server.ZKDatabase;
import org.apache.zookeeper.server.ZooKeeperServer;
import org.apache.zookeeper.server.auth.DigestAuthenticationProvider;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;
import org.apache.zookeeper.server.persistence.Util;
import org.apache.zookeeper.util.ServiceUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * A ZooKeeper server in this process, on a free port of the loopback address. It purges its own old files, and starts
 * again if it stops, as it does when the disk fills.
 */
public final class EmbeddedZooKeeper implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(EmbeddedZooKeeper.class);
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final int TICK_MILLIS = 500;
    private static final int SNAPSHOTS_KEPT = 3;
    private static final Duration MAINTENANCE = Duration.ofSeconds(2);
    private static final Duration LOCK_POLL = Duration.ofMillis(50);

    static {
        // ZooKeeper takes these from nowhere else. By default it grows a log by 64 MB at a time, up to 4 GB.
        System.getProperties().putIfAbsent("zookeeper.preAllocSize", Integer.toString(LogFile.PADDED_TO_BYTES >> 10));
        System.getProperties().putIfAbsent("zookeeper.snapSizeLimitInKb", "16384");
        // With one client, handing each request to another thread costs more than serving it.
        System.getProperties().putIfAbsent("zookeeper.nio.numWorkerThreads", "0");
        // It would end the whole process when it cannot write a snapshot, and clients would lose their tables.
        ServiceUtils.setSystemExitProcedure(status -> {
            throw new UncheckedIOException(new IOException("ZooKeeper gave up, with status " + status));
        });
    }

    /** A store's folder, as a real path, and its port on loopback. */
    public record Place(Path folder, int port) {}

    private final Place place;
    private final StoreLogin login;
    private final Loop maintenance;

    // The maintenance loop's own, until it is closed.
    private volatile @Nullable DataFolder folder;
    private volatile @Nullable Server server;
    private boolean failing;
    private volatile @Nullable String startFailure;

    /** The folder is made if it is missing. */
    public static EmbeddedZooKeeper start(Path path) throws DataFolderException {
        DataFolder folder = DataFolder.lock(path);
        try {
            StoreLogin login = folder.login();
            Server server = Server.start(folder, 0);
            server.expireSessions();
            return new EmbeddedZooKeeper(
                    new Place(folder.path(), server.listener().getLocalPort()), login, folder, server);
        } catch (DataFolderException e) {
            folder.close();
            throw e;
        }
    }

    /**
     * Stands behind another process's server. Once that one lets go of the folder this serves it on the same port, so
     * that sessions carry on.
     */
    public static EmbeddedZooKeeper succeed(Place place) {
        return new EmbeddedZooKeeper(place, DataFolder.loginIn(place.folder()), null, null);
    }

    private EmbeddedZooKeeper(Place place, StoreLogin login, @Nullable DataFolder folder, @Nullable Server server) {
        this.place = place;
        this.login = login;
        this.folder = folder;
        this.server = server;
        this.maintenance = new Loop("zookeeper-maintenance", this::maintain);
    }

    public Place place() {
        return place;
    }

    /** Why it may not answer. Its clients see only a lost connection. */
    Optional<String> problem() {
        if (DataFolder.isOnFullDisk(place.folder())) {
            return Optional.of("its disk is full; free some space, and it resumes by itself");
        }
        Server running = server;
        return running != null && running.zooKeeper().isRunning()
                ? Optional.empty()
                : Optional.of(requireNonNullElse(startFailure, "the embedded store is starting again"));
    }

    StoreAddress address() {
        return new StoreAddress(
                StoreAddress.Kind.ZOOKEEPER,
                List.of(new HostPort(LOOPBACK.getHostAddress(), place.port())),
                StoreAddress.DEFAULT_PREFIX);
    }

    StoreOptions options() {
        return new StoreOptions(Optional.empty(), Optional.of(login), Optional.empty());
    }

    private void maintain() throws InterruptedException {
        Thread.sleep((folder == null ? LOCK_POLL : MAINTENANCE).toMillis());
        Server running = server;
        if (running != null && !running.zooKeeper().isRunning()) {
            log.error(
                    "The embedded ZooKeeper has stopped, and will be started again. Is the disk of {} full?",
                    place.folder());
            failing = true;
            server = null;
            running.close();
        }
        try {
            serve().purge();
            failing = false;
            startFailure = null;
        } catch (IOException e) {
            // Without the folder, the other process still serves.
            log.atLevel(failing || folder == null ? Level.DEBUG : Level.ERROR)
                    .log("Cannot look after the embedded store: {}", e.getMessage());
            failing = folder != null;
            startFailure = failing ? e.getMessage() : null;
        }
    }

    private Server serve() throws DataFolderException {
        DataFolder held = folder;
        if (held == null) {
            held = DataFolder.lock(place.folder());
            folder = held;
        }
        Server running = server;
        if (running == null) {
            running = Server.start(held, place.port());
            server = running;
        }
        return running;
    }

    @Override
    public void close() {
        maintenance.close();
        Optional.ofNullable(server).ifPresent(Server::close);
        Optional.ofNullable(folder).ifPresent(DataFolder::close);
    }

    private record Server(FileTxnSnapLog files, ZooKeeperServer zooKeeper, NIOServerCnxnFactory listener) {
        static Server start(DataFolder folder, int port) throws DataFolderException {
            String password = folder.login().readPassword();
            FileTxnSnapLog files;
            try {
                files = new CheckedTxnLog(folder);
            } catch (IOException e) {
                throw folder.unwritable(e);
            }
            ZooKeeperServer zooKeeper = new ZooKeeperServer(files, TICK_MILLIS, "");
            zooKeeper.setZKDatabase(new StandaloneDatabase(files));
            Server server = new Server(files, zooKeeper, new NIOServerCnxnFactory());
            try {
                server.serve(port, password);
                return server;
            } catch (UncheckedIOException e) {
                server.close();
                throw folder.unwritable(e);
            } catch (IOException | RuntimeException e) {
                server.close();
                String reason = e instanceof EOFException
                        ? "a file in 'zookeeper' is cut short"
                        : String.valueOf(e.getMessage());
                throw DataFolder.isOnFullDisk(folder.path())
                        ? folder.unwritable(e)
                        : folder.damaged(reason.lines().findFirst().orElse(""), e);
            }
        }

        private void serve(int port, String password) throws IOException {
            try {
                zooKeeper.startdata();
                requireOpensWith(password);

                listener.configure(new InetSocketAddress(LOOPBACK, port), 0);
                listener.startup(zooKeeper);

            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new IOException("interrupted", e);
            }
        }

        /** With another secret every request would be denied, and no flag could mend that. */
        private void requireOpensWith(String password) throws IOException {
            ZKDatabase database = zooKeeper.getZKDatabase();
            DataNode root = database.getNode(StoreAddress.DEFAULT_PREFIX);
            try {
                String ours = DigestAuthenticationProvider.generateDigest(DataFolder.USER + ":" + password);
                if (root != null
                        && database.aclForNode(root).stream()
                                .map(ACL::getId)
                                .anyMatch(id -> id.getScheme().equals("digest")
                                        && !id.getId().equals(ours))) {
                    throw new IOException("its file 'secret' is not the one that the store was made with");
                }
            } catch (NoSuchAlgorithmException e) {
                throw new IllegalStateException(e);
            }
        }

        /** For those of a process that crashed: nobody should wait for its membership to expire. */
        void expireSessions() {
            List.copyOf(zooKeeper.getZKDatabase().getSessions()).forEach(zooKeeper::expire);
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
