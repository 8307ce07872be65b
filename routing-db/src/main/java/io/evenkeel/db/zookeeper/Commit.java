package io.evenkeel.db.zookeeper;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import io.evenkeel.db.store.Check;
import io.evenkeel.db.store.Entry;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.db.store.Transaction;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.data.Stat;

/**
 * One transaction, as a ZooKeeper multi. Our revisions are zxids, but a multi can only check versions. So we read each
 * node, test the checks here, and have the multi assert that nothing has changed since.
 *
 * <p>A version starts again at 0 when a node is deleted and made anew, which would pass for no change. To catch that,
 * every deletion also raises the version of the directory's own node, and that is asserted too.
 */
final class Commit {
    private static final int ANY_VERSION = -1;
    private static final byte[] NOTHING = {};

    private final Session session;
    private final String prefix;
    private final Transaction transaction;
    private final CreateMode mode;

    Commit(Session session, String prefix, Transaction transaction, CreateMode mode) {
        this.session = session;
        this.prefix = prefix;
        this.transaction = transaction;
        this.mode = mode;
    }

    OptionalLong run() {
        long deadline = System.nanoTime() + Store.TIMEOUT.toNanos();
        // A stale read can only make the multi fail, so the first attempt does without a sync.
        for (boolean synced = false; ; synced = true) {
            Map<String, Stat> nodes = session.stat(paths());
            if (transaction.checks().stream().allMatch(check -> holds(check, nodes))) {
                Optional<List<OpResult>> results = session.multi(operations(nodes));
                if (results.isPresent()) {
                    OpResult.SetDataResult clock = (OpResult.SetDataResult)
                            results.get().get(results.get().size() - 1);
                    return OptionalLong.of(clock.getStat().getMzxid());
                }
            } else if (synced) {
                return OptionalLong.empty();
            }
            if (System.nanoTime() - deadline > 0) {
                throw new StoreUnavailableException("too many writers contend for " + transaction.directory());
            }
            session.sync();
        }
    }

    /** Directories come first, so that a deletion after we have read a node shows in their versions. */
    private Set<String> paths() {
        Set<String> paths = new LinkedHashSet<>();
        transaction.checks().forEach(check -> paths.add(directoryOf(check.key())));
        transaction.checks().forEach(check -> paths.add(path(check.key())));
        transaction.put().keySet().forEach(name -> paths.add(path(transaction.key(name))));
        transaction.delete().forEach(name -> paths.add(path(transaction.key(name))));
        paths.add(path(transaction.key(StoreKey.CLOCK)));
        return paths;
    }

    private boolean holds(Check check, Map<String, Stat> nodes) {
        Stat node = nodes.get(path(check.key()));
        return (nodes.containsKey(directoryOf(check.key())) && node != null)
                ? check.holds(new Entry(ByteString.EMPTY, node.getMzxid()))
                : check.holds(null);
    }

    private List<Op> operations(Map<String, Stat> nodes) {
        List<Op> operations = new ArrayList<>();
        Set<String> guarded = new LinkedHashSet<>();
        for (Check check : transaction.checks()) {
            String path = path(check.key());
            String directory = directoryOf(check.key());
            if (check instanceof Check.Present) {
                operations.add(Op.check(path, ANY_VERSION));
            } else if (check instanceof Check.AtRevision) {
                operations.add(Op.check(path, requireNonNull(nodes.get(path)).getVersion()));
                if (guarded.add(directory)) {
                    operations.add(Op.check(
                            directory, requireNonNull(nodes.get(directory)).getVersion()));
                }
            } else if (!isPut(check.key()) || nodes.containsKey(path)) {
                // The only way to assert that a node is absent is to create it.
                session.makeDirectory(directory);
                operations.add(session.create(path, ByteString.EMPTY, CreateMode.PERSISTENT));
                operations.add(Op.delete(path, ANY_VERSION));
            }
        }
        transaction.put().forEach((name, value) -> {
            String path = path(transaction.key(name));
            operations.add(
                    nodes.containsKey(path)
                            ? Op.setData(path, value.toByteArray(), ANY_VERSION)
                            : session.create(path, value, mode));
        });
        StoreKey clock = transaction.key(StoreKey.CLOCK);
        if (!nodes.containsKey(path(clock))) {
            session.makeDirectory(directoryOf(clock));
            operations.add(session.create(path(clock), ByteString.EMPTY, CreateMode.PERSISTENT));
        }
        if (!transaction.delete().isEmpty()) {
            transaction.delete().stream()
                    .map(name -> path(transaction.key(name)))
                    .filter(nodes::containsKey)
                    .forEach(path -> operations.add(Op.delete(path, ANY_VERSION)));
            operations.add(Op.setData(directoryOf(clock), NOTHING, ANY_VERSION));
        }
        operations.add(Op.setData(path(clock), NOTHING, ANY_VERSION));
        return operations;
    }

    private boolean isPut(StoreKey key) {
        return key.directory().equals(transaction.directory())
                && transaction.put().containsKey(key.name());
    }

    private String path(StoreKey key) {
        return prefix + "/" + key;
    }

    private String directoryOf(StoreKey key) {
        return prefix + "/" + key.directory();
    }
}
