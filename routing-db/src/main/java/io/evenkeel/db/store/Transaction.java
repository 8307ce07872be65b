package io.evenkeel.db.store;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.protobuf.ByteString;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Writes to one directory, which apply together if every check holds. The checks may look anywhere. */
public record Transaction(String directory, List<Check> checks, Map<String, ByteString> put, Set<String> delete) {
    /** The most checks, and the most writes. etcd allows 128 of each, and the clock is one write. */
    public static final int MAX_OPERATIONS = 120;

    /** The most bytes of values. ZooKeeper allows 1 MB for a whole request. */
    public static final int MAX_BYTES = 768 << 10;

    public Transaction {
        checkArgument(checks.size() <= MAX_OPERATIONS && put.size() + delete.size() <= MAX_OPERATIONS);
        checkArgument(put.values().stream().mapToLong(ByteString::size).sum() <= MAX_BYTES);
    }

    public static Transaction put(StoreKey key, ByteString value, Check... checks) {
        return new Transaction(key.directory(), List.of(checks), Map.of(key.name(), value), Set.of());
    }

    public static Transaction delete(String directory, Collection<String> names, Check... checks) {
        return new Transaction(directory, List.of(checks), Map.of(), Set.copyOf(names));
    }

    public StoreKey key(String name) {
        return new StoreKey(directory, name);
    }
}
