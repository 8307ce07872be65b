package io.evenkeel.db.store;

import com.google.protobuf.ByteString;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Keys in flat directories, with revisions that only grow. Calls block, see every commit that finished before they
 * began, and throw {@link StoreUnavailableException} rather than wait past {@link #TIMEOUT} for an answer.
 *
 * <p>Each directory has a {@linkplain StoreKey#clockOf clock}, a key that every commit to the directory rewrites. Its
 * revision is the directory's revision, which means the same on both stores and in every process.
 */
public interface Store extends AutoCloseable {
    Duration TIMEOUT = Duration.ofSeconds(5);

    /** How long a lease outlives its holder. ZooKeeper adds up to one tick, which is 2 s by default. */
    Duration LEASE = Duration.ofSeconds(5);

    /** The entries of those keys that exist. */
    Map<StoreKey, Entry> get(Collection<StoreKey> keys);

    /** The names in a directory, without their values. */
    List<String> names(String directory);

    /** A whole directory, as its difference from an empty one. */
    Delta list(String directory);

    /**
     * Applies all of a transaction or none of it. After an exception it is unknown which, and it may yet be applied.
     *
     * @return the revision of what was written; empty if a check failed
     */
    OptionalLong commit(Transaction transaction);

    Feed watch(String directory);

    /** Creates a key that vanishes with its lease. The creation moves the directory's clock; the vanishing does not. */
    Lease register(StoreKey key, ByteString value);

    /** A revision no lower than that of any commit that has finished. */
    long revision();

    /** Does not block. */
    StoreWarnings warnings();

    /** The cause of the present failures, where the store knows it better than a failed call can. */
    default Optional<String> diagnosis() {
        return Optional.empty();
    }

    @Override
    void close();

    /** The changes of one directory, for one thread to read. Once it has thrown it is of no further use. */
    interface Feed extends AutoCloseable {
        /** The whole directory at the first call; after that what has changed, if anything does in time. */
        Optional<Delta> next(Duration wait) throws InterruptedException;

        @Override
        void close();
    }

    /** Keeps a key alive. */
    interface Lease extends AutoCloseable {
        /** The revision at which the key was made. */
        long revision();

        /** Whether the lease still stands, in which case it now stands for {@link #LEASE} more. */
        boolean renew();

        /** Removes the key now if the store can be reached, and leaves it to expire if not. Never throws. */
        @Override
        void close();
    }
}
