package io.evenkeel.db;

import io.evenkeel.api.Names;
import io.evenkeel.db.ValueWriter.Write;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.db.store.StoreWarnings;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * Named values of one type. Safe for many threads. Every read and write blocks, for a bounded time, and throws
 * {@link StoreUnavailableException} if the store cannot serve it.
 */
public final class Folder<T> {
    private final Store store;
    private final Watches watches;
    private final String directory;
    private final Codec<T> codec;
    private final ValueReader<T> reader;
    private final ValueWriter writer;
    private final WatchProgress progress;

    Folder(Store store, Watches watches, String directory, Chunks chunks, Codec<T> codec, MeterRegistry metrics) {
        this.store = store;
        this.watches = watches;
        this.directory = directory;
        this.codec = codec;
        this.reader = new ValueReader<>(
                store, chunks, codec, metrics.counter("evenkeel.store.unreadable", "directory", directory));
        this.writer = new ValueWriter(store, directory, chunks, reader);
        this.progress = new WatchProgress(store, directory);
    }

    /** Reads a value. Throws {@link UnreadableValueException} if it is damaged or of a newer format. */
    public Optional<Stored<T>> get(String name) {
        StoreKey key = key(name);
        return reader.readOrNewer(key, reader.fetch(key));
    }

    /** The names, in order, without reading their values. */
    public List<String> names() {
        return store.names(directory).stream().filter(Names::isName).sorted().toList();
    }

    /** Every value, each at least as new as when the call began. They need not be of one instant. */
    public Contents<T> list() {
        Contents<T> contents = new Contents<>(new TreeMap<>(), new TreeMap<>());
        store.list(directory).put().forEach((name, entry) -> {
            try {
                if (Names.isName(name)) {
                    reader.readOrNewer(key(name), entry)
                            .ifPresent(value -> contents.values().put(name, value));
                }
            } catch (UnreadableValueException e) {
                contents.unreadable().put(name, e);
            }
        });
        return contents;
    }

    /**
     * Writes a value, and returns its revision.
     *
     * @throws ConditionFailedException if the condition does not hold
     * @throws UnreadableValueException if the present value is unreadable, and the condition does not name its revision
     */
    public long put(String name, T value, Condition condition) {
        return writeOne(encode(name, value), condition);
    }

    /**
     * Writes many values, up to 100 in a transaction, each subject to the condition. If this throws, some may have been
     * written.
     */
    public Written putAll(Map<String, T> values, Condition condition) {
        List<Write> writes = new ArrayList<>();
        values.forEach((name, value) -> writes.add(encode(name, value)));
        return writer.write(writes, condition);
    }

    /** Deletes a value if there is one, and returns the revision of the deletion. Throws as {@code put} does. */
    public long delete(String name, Condition condition) {
        return writeOne(new Write(key(name), Optional.empty()), condition);
    }

    /**
     * Delivers the whole folder once it can be read, and then its changes, on a thread of the watch's own. During an
     * outage nothing is delivered. A slow listener gets fewer, larger batches.
     */
    public StoreSubscription watch(Consumer<Changes<T>> listener) {
        Consumer<Changes<T>> tracked = changes -> {
            try {
                listener.accept(changes);
            } finally {
                progress.delivered(changes);
            }
        };
        return watches.start(directory, Watch.Removals.BY_COMMIT, new FolderWatch<>(directory, reader, tracked));
    }

    /**
     * Returns once the listener of this object's one {@link #watch} has dealt with every write that finished before the
     * call. It waits through an outage, however long.
     */
    public void awaitWatch() throws InterruptedException {
        progress.awaitStore();
    }

    /** Whether this object's one {@link #watch} has seen that the present store's folder was ever written. Does not block. */
    public boolean wasEverWritten() {
        return progress.revision() > 0;
    }

    /** Whether writes that can wait should, so as to leave the store room for those that cannot. Does not block. */
    public boolean isShortOfSpace() {
        return store.warnings().has(StoreWarnings.Kind.SHORT_OF_SPACE);
    }

    private long writeOne(Write write, Condition condition) {
        Written written = writer.write(List.of(write), condition);
        UnreadableValueException refusal = written.refused().get(write.key().name());
        if (refusal != null) {
            throw refusal;
        }
        return written.revisions().values().iterator().next();
    }

    private Write encode(String name, T value) {
        StoreKey key = key(name);
        return new Write(key, Optional.of(Envelopes.encode(key, codec, value)));
    }

    private StoreKey key(String name) {
        return new StoreKey(directory, Names.requireName("name", name));
    }
}
