package io.evenkeel.db;

import com.google.common.collect.Iterables;
import com.google.protobuf.ByteString;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.db.proto.Protos.Envelope;
import io.evenkeel.db.store.Check;
import io.evenkeel.db.store.Entry;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.db.store.Transaction;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The bodies of a folder's large values, under keys {@code NAME~ID~INDEX} in a directory of their own. A chunk is never
 * rewritten. A writer uploads chunks under a new id, switches the value's key to them, and then deletes the old ones.
 * So a reader gets one whole body, or finds a chunk gone and knows to read the key again.
 */
final class Chunks {
    /** The largest body that stays inline, and the size of a chunk. */
    static final int BYTES = 256 << 10;

    /** The switch checks each chunk, and must fit in one transaction. */
    static final int MAX_COUNT = 100;

    private static final Logger log = LoggerFactory.getLogger(Chunks.class);

    private final Store store;
    private final String values;
    private final String directory;
    private final Supplier<String> ids;

    /** The chunks that no value pointed to at the last sweep. */
    private Set<String> unusedBefore = Set.of();

    Chunks(Store store, String values, String directory, Supplier<String> ids) {
        this.store = store;
        this.values = values;
        this.directory = directory;
        this.ids = ids;
    }

    static boolean neededFor(Envelope envelope) {
        return envelope.getInline().size() > BYTES;
    }

    /** Moves a large body into chunks, and returns the envelope that points to them. */
    Envelope upload(String name, Envelope whole) {
        if (!neededFor(whole)) {
            return whole;
        }
        ByteString body = whole.getInline();
        int count = (body.size() + BYTES - 1) / BYTES;
        if (count > MAX_COUNT) {
            throw new InvalidValueException(
                    values + "/" + name,
                    body.size() + " bytes after compression",
                    "at most " + ((MAX_COUNT * BYTES) >> 20) + " MiB");
        }
        Envelope pointer = whole.toBuilder()
                .setChunks(Envelope.Chunks.newBuilder()
                        .setId(ids.get())
                        .setCount(count)
                        .setCrc(Envelopes.crc(body)))
                .build();
        List<StoreKey> keys = keys(name, pointer);
        for (int i = 0; i < count; i++) {
            store.commit(Transaction.put(
                    keys.get(i), body.substring(i * BYTES, Math.min(body.size(), (i + 1) * BYTES))));
        }
        return pointer;
    }

    /** The envelope with its body inline. Empty if a chunk is missing or altered. */
    Optional<Envelope> download(String name, Envelope envelope) {
        if (!envelope.hasChunks()) {
            return Optional.of(envelope);
        }
        List<StoreKey> keys = keys(name, envelope);
        Map<StoreKey, Entry> found = store.get(keys);
        ByteString body = ByteString.EMPTY;
        for (StoreKey key : keys) {
            Entry chunk = found.get(key);
            if (chunk == null) {
                return Optional.empty();
            }
            body = body.concat(chunk.value());
        }
        return Envelopes.crc(body) == envelope.getChunks().getCrc()
                ? Optional.of(envelope.toBuilder().setInline(body).build())
                : Optional.empty();
    }

    List<StoreKey> keys(String name, Envelope envelope) {
        Envelope.Chunks chunks = envelope.getChunks();
        return IntStream.range(0, Math.min(chunks.getCount(), MAX_COUNT))
                .mapToObj(i -> new StoreKey(directory, name + "~" + chunks.getId() + "~" + i))
                .toList();
    }

    /** Deletes the chunks of an envelope that is not stored, and never will be. */
    void discard(String name, Envelope envelope) {
        if (envelope.hasChunks()) {
            try {
                store.commit(Transaction.delete(
                        directory,
                        keys(name, envelope).stream().map(StoreKey::name).toList()));
            } catch (StoreUnavailableException e) {
                log.debug("Left the old chunks of {} to a sweep", name, e);
            }
        }
    }

    /**
     * Deletes chunks that a crashed writer left: those that no value pointed to at this sweep or the last. Should their
     * writer be merely slow, either its switch fails for want of them or our deletion fails because it switched.
     *
     * @return how many were deleted
     */
    synchronized int sweep() {
        Map<String, List<String>> byValue = store.names(directory).stream()
                .filter(chunk -> chunk.indexOf('~') > 0)
                .collect(Collectors.groupingBy(chunk -> chunk.substring(0, chunk.indexOf('~'))));
        Set<String> unused = new HashSet<>();
        int deleted = 0;
        for (Map.Entry<String, List<String>> chunks : byValue.entrySet()) {
            StoreKey key = new StoreKey(values, chunks.getKey());
            Entry entry = store.get(List.of(key)).get(key);
            Set<String> orphans = new HashSet<>(chunks.getValue());
            try {
                if (entry != null) {
                    keys(key.name(), Envelopes.open(key, entry)).forEach(used -> orphans.remove(used.name()));
                }
            } catch (UnreadableValueException e) {
                continue; // There is no telling which chunks it needs.
            }
            unused.addAll(orphans);
            orphans.retainAll(unusedBefore);
            for (List<String> some : Iterables.partition(orphans, MAX_COUNT)) {
                if (store.commit(Transaction.delete(directory, some, Check.unchanged(key, entry)))
                        .isPresent()) {
                    deleted += some.size();
                }
            }
        }
        unusedBefore = unused;
        return deleted;
    }
}
