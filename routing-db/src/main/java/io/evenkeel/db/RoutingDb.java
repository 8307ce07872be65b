package io.evenkeel.db;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.db.etcd.EtcdStore;
import io.evenkeel.db.store.Loop;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreAddress;
import io.evenkeel.db.store.StoreOptions;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.db.store.StoreWarnings;
import io.evenkeel.db.zookeeper.EmbeddedZooKeeper;
import io.evenkeel.db.zookeeper.ZooKeeperStore;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One process's handle on the routing DB. Safe for many threads. */
public final class RoutingDb implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(RoutingDb.class);
    private static final Duration SWEEP = Duration.ofMinutes(1);

    private final MonitoredStore store;
    private final MeterRegistry metrics;
    private final Supplier<String> ids;
    private final Watches watches;
    private final Map<String, Chunks> chunks = new ConcurrentHashMap<>();
    private final Folder<RoutingTable> tables;
    private final AtomicBoolean closed = new AtomicBoolean();

    /**
     * Opens an external store, without waiting for it to answer.
     *
     * @throws InvalidValueException if a file that the options name cannot be used
     */
    public static RoutingDb open(StoreAddress address, StoreOptions options, MeterRegistry metrics) {
        options.requireUsableFiles();
        Store store = switch (address.kind()) {
            case ZOOKEEPER -> new ZooKeeperStore(address, options);
            case ETCD -> new EtcdStore(address, options);
        };
        return new RoutingDb(store, address.toString(), metrics, new SecureRandom(), SWEEP);
    }

    /** On a ZooKeeper in this process, which is closed with the result. */
    public static RoutingDb embedded(EmbeddedZooKeeper server, MeterRegistry metrics) {
        return new RoutingDb(
                new ZooKeeperStore(server), server.place().folder().toString(), metrics, new SecureRandom(), SWEEP);
    }

    RoutingDb(Store store, String name, MeterRegistry metrics, RandomGenerator random, Duration sweepEvery) {
        this.store = new MonitoredStore(store, name, metrics);
        this.metrics = metrics;
        this.ids = () -> HexFormat.of().toHexDigits(random.nextLong());
        this.watches = new Watches(this.store, new StoreIdentity(this.store, ids), metrics);
        this.tables = folder("tables", new TableCodec());
        Counter swept = metrics.counter("evenkeel.store.chunks.swept");
        Loop sweeper = new Loop("store-sweep", () -> {
            Thread.sleep(sweepEvery.toMillis());
            sweep(swept);
        });
        watches.track(sweeper::close);
    }

    /** The routing tables, by service. */
    public Folder<RoutingTable> tables() {
        return tables;
    }

    public <T> Folder<T> folder(String name, Codec<T> codec) {
        String directory = "folders/" + Names.requireName("folder", name);
        Chunks bodies = chunks.computeIfAbsent(name, same -> new Chunks(store, directory, "chunks/" + name, ids));
        return new Folder<>(store, watches, directory, bodies, codec, metrics);
    }

    public Group group(String name) {
        return new Group(store, watches, "groups/" + Names.requireName("group", name), ids, metrics);
    }

    /**
     * A revision no lower than that of any write which has finished, in any folder. So a higher one cannot have come
     * from this store. A folder's own revision moves only with that folder: never wait for it to reach this.
     */
    public long revision() {
        return store.revision();
    }

    /** Why the last read of the store failed, if it did. Does not block. A running watch reads every second. */
    public Optional<String> problem() {
        return store.problem();
    }

    /** What the store needs of its operator, although it answers. */
    public StoreWarnings warnings() {
        return store.warnings();
    }

    /** What is wrong with each value that this process watches and cannot read. Does not block. */
    public List<String> unreadable() {
        return watches.unreadable();
    }

    /** Ends every watch, leaves every group, and stops the embedded store if there is one. */
    @Override
    public void close() {
        if (!closed.getAndSet(true)) {
            watches.close();
            store.close();
        }
    }

    private void sweep(Counter swept) {
        try {
            int deleted = chunks.values().stream().mapToInt(Chunks::sweep).sum();
            if (deleted > 0) {
                swept.increment(deleted);
                log.info("Deleted {} chunks that an interrupted write had left in the routing DB", deleted);
            }
        } catch (StoreUnavailableException e) {
            log.debug("Cannot sweep chunks", e);
        }
    }
}
