package io.evenkeel.db;

import io.evenkeel.db.proto.Protos.Envelope;
import io.evenkeel.db.store.Entry;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.StoreUnavailableException;
import io.micrometer.core.instrument.Counter;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns the entries of one folder into values, and reports each unreadable one once. */
final class ValueReader<T> {
    private static final Logger log = LoggerFactory.getLogger(ValueReader.class);
    private static final int ATTEMPTS = 20;

    private final Store store;
    private final Chunks chunks;
    private final Codec<T> codec;
    private final Counter unreadable;
    private final Map<StoreKey, Long> reported = new ConcurrentHashMap<>();

    ValueReader(Store store, Chunks chunks, Codec<T> codec, Counter unreadable) {
        this.store = store;
        this.chunks = chunks;
        this.codec = codec;
        this.unreadable = unreadable;
    }

    @Nullable
    Entry fetch(StoreKey key) {
        return store.get(List.of(key)).get(key);
    }

    /** The value of this very entry. Empty if it has been replaced or deleted, and its chunks with it. */
    Optional<Stored<T>> read(StoreKey key, Entry entry) {
        try {
            Optional<Envelope> whole = chunks.download(key.name(), Envelopes.open(key, entry));
            if (whole.isEmpty() && entry.equals(fetch(key))) {
                throw UnreadableValueException.damaged(key, entry.revision(), "a chunk is missing or altered");
            }
            return whole.map(envelope ->
                    new Stored<>(Envelopes.decode(key, entry.revision(), envelope, codec), entry.revision()));
        } catch (UnreadableValueException e) {
            if (!Long.valueOf(entry.revision()).equals(reported.put(key, entry.revision()))) {
                unreadable.increment();
                log.error("The routing DB's {}", e.getMessage());
            }
            throw e;
        }
    }

    /** The value of this entry, or of one that has replaced it. Empty if there is none. */
    Optional<Stored<T>> readOrNewer(StoreKey key, @Nullable Entry first) {
        Entry entry = first;
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            if (entry == null) {
                return Optional.empty();
            }
            Optional<Stored<T>> value = read(key, entry);
            if (value.isPresent()) {
                return value;
            }
            entry = fetch(key);
        }
        throw new StoreUnavailableException(key + " is rewritten faster than it can be read");
    }
}
