package io.evenkeel.db;

import com.google.common.collect.Lists;
import com.google.protobuf.ByteString;
import io.evenkeel.db.proto.Protos.Envelope;
import io.evenkeel.db.store.Check;
import io.evenkeel.db.store.Entry;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.db.store.Transaction;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes to one folder. Every write reads what it replaces and is conditional on that, even when the caller set no
 * condition. So nothing unreadable is overwritten, old chunks are found, and a write that timed out cannot land on top
 * of a later one.
 */
final class ValueWriter {
    private static final Logger log = LoggerFactory.getLogger(ValueWriter.class);
    private static final int BATCH_VALUES = 100;

    private final Store store;
    private final String directory;
    private final Chunks chunks;
    private final ValueReader<?> reader;

    /** A hash of what we last wrote under each name, which need not be decoded to know that it is readable. */
    private final Map<String, Integer> ours = new ConcurrentHashMap<>();

    /** A new value for a name, or none to delete it. */
    record Write(StoreKey key, Optional<Envelope> value) {
        int bytes() {
            return value.map(Envelope::getSerializedSize).orElse(0) + Long.BYTES;
        }

        Write by(String writer) {
            return new Write(
                    key,
                    value.map(envelope -> envelope.toBuilder().setWriter(writer).build()));
        }
    }

    ValueWriter(Store store, String directory, Chunks chunks, ValueReader<?> reader) {
        this.store = store;
        this.directory = directory;
        this.chunks = chunks;
        this.reader = reader;
    }

    /** Writes in as few transactions as fit. A value that needs chunks gets one to itself. */
    Written write(List<Write> writes, Condition condition) {
        Written written = new Written(new HashMap<>(), new HashMap<>());
        List<Write> batch = new ArrayList<>();
        int bytes = 0;
        for (Write write : Lists.transform(writes, unsigned -> unsigned.by(condition.writer()))) {
            if (write.value().filter(Chunks::neededFor).isPresent()) {
                commit(List.of(write), condition, written);
                continue;
            }
            if (batch.size() == BATCH_VALUES || bytes + write.bytes() > Transaction.MAX_BYTES) {
                commit(batch, condition, written);
                batch.clear();
                bytes = 0;
            }
            batch.add(write);
            bytes += write.bytes();
        }
        if (!batch.isEmpty()) {
            commit(batch, condition, written);
        }
        return written;
    }

    private void commit(List<Write> batch, Condition condition, Written written) {
        List<StoreKey> keys = new ArrayList<>();
        batch.forEach(write -> keys.add(write.key()));
        condition.fence().forEach(check -> keys.add(check.key()));
        long deadline = System.nanoTime() + Store.TIMEOUT.toNanos();
        for (boolean again = false; ; again = true) {
            Map<StoreKey, Entry> current = store.get(keys);
            List<Write> allowed = allowed(batch, condition, current, written.refused());
            if (again && System.nanoTime() - deadline > 0) {
                throw new StoreUnavailableException("too many writers contend for " + directory);
            }
            if (allowed.isEmpty() || replace(allowed, condition, current, written.revisions())) {
                return;
            }
        }
    }

    private List<Write> allowed(
            List<Write> batch,
            Condition condition,
            Map<StoreKey, Entry> current,
            Map<String, UnreadableValueException> refused) {
        if (!condition.fence().stream().allMatch(check -> check.holds(current.get(check.key())))) {
            throw new ConditionFailedException("ownership has changed, so " + directory + " was not written", true);
        }
        List<Write> allowed = new ArrayList<>();
        for (Write write : batch) {
            StoreKey key = write.key();
            Entry old = current.get(key);
            if (!condition.accepts(old)) {
                throw new ConditionFailedException(
                        key + (old == null ? " does not exist" : " was written at revision " + old.revision()), false);
            }
            try {
                refused.remove(key.name());
                if (old != null && !condition.namesRevision() && !isOurs(key, old)) {
                    reader.read(key, old);
                }
                allowed.add(write);
            } catch (UnreadableValueException e) {
                refused.put(key.name(), e);
            }
        }
        return allowed;
    }

    private boolean isOurs(StoreKey key, Entry entry) {
        return Integer.valueOf(entry.value().hashCode()).equals(ours.get(key.name()));
    }

    private boolean replace(
            List<Write> writes, Condition condition, Map<StoreKey, Entry> current, Map<String, Long> revisions) {
        List<Check> checks = new ArrayList<>(condition.fence());
        Map<String, Envelope> uploaded = new HashMap<>();
        Map<String, ByteString> put = new HashMap<>();
        Set<String> delete = new HashSet<>();
        for (Write write : writes) {
            String name = write.key().name();
            checks.add(Check.unchanged(write.key(), current.get(write.key())));
            if (write.value().isPresent()) {
                Envelope envelope = chunks.upload(name, write.value().get());
                chunks.keys(name, envelope).forEach(chunk -> checks.add(new Check.Present(chunk)));
                uploaded.put(name, envelope);
                put.put(name, Envelopes.seal(envelope));
            } else {
                delete.add(name);
            }
        }
        OptionalLong revision = store.commit(new Transaction(directory, checks, put, delete));
        if (revision.isEmpty()) {
            uploaded.forEach(chunks::discard);
            return false;
        }
        put.forEach((name, value) -> ours.put(name, value.hashCode()));
        delete.forEach(ours::remove);
        for (Write write : writes) {
            revisions.put(write.key().name(), revision.getAsLong());
            Optional.ofNullable(current.get(write.key())).ifPresent(old -> discard(write.key(), old));
        }
        return true;
    }

    private void discard(StoreKey key, Entry old) {
        try {
            chunks.discard(key.name(), Envelopes.open(key, old));
        } catch (UnreadableValueException e) {
            log.debug("Left any chunks of the unreadable {} to a sweep", key, e);
        }
    }
}
