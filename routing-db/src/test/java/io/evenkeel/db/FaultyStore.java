package io.evenkeel.db;

import com.google.protobuf.ByteString;
import io.evenkeel.db.store.Delta;
import io.evenkeel.db.store.Entry;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.StoreWarnings;
import io.evenkeel.db.store.Transaction;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** A real store, with the faults that no server can be made to show at a chosen instant. It does not close it. */
final class FaultyStore implements Store {
    volatile Consumer<Transaction> beforeCommit = transaction -> {};
    volatile Consumer<Collection<StoreKey>> beforeGet = keys -> {};

    /** Renewals are not sent, and are said to have worked. */
    volatile boolean renewalsVanish;

    volatile Lease lastLease;

    private final Store store;
    private final AtomicInteger feeds = new AtomicInteger();
    private volatile int silencedFeeds;

    FaultyStore(Store store) {
        this.store = store;
    }

    /** The feeds that are open now will deliver nothing more, and report no failure. */
    void silenceFeeds() {
        silencedFeeds = feeds.get();
    }

    @Override
    public Map<StoreKey, Entry> get(Collection<StoreKey> keys) {
        beforeGet.accept(keys);
        return store.get(keys);
    }

    @Override
    public List<String> names(String directory) {
        return store.names(directory);
    }

    @Override
    public Delta list(String directory) {
        return store.list(directory);
    }

    @Override
    public OptionalLong commit(Transaction transaction) {
        beforeCommit.accept(transaction);
        return store.commit(transaction);
    }

    @Override
    public Feed watch(String directory) {
        Feed feed = store.watch(directory);
        int number = feeds.incrementAndGet();
        return new Feed() {
            @Override
            public Optional<Delta> next(Duration wait) throws InterruptedException {
                return feed.next(wait).filter(delta -> number > silencedFeeds);
            }

            @Override
            public void close() {
                feed.close();
            }
        };
    }

    @Override
    public Lease register(StoreKey key, ByteString value) {
        Lease lease = store.register(key, value);
        lastLease = lease;
        return new Lease() {
            @Override
            public long revision() {
                return lease.revision();
            }

            @Override
            public boolean renew() {
                return renewalsVanish || lease.renew();
            }

            @Override
            public void close() {
                lease.close();
            }
        };
    }

    @Override
    public long revision() {
        return store.revision();
    }

    @Override
    public StoreWarnings warnings() {
        return store.warnings();
    }

    @Override
    public void close() {}
}
