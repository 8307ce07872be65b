package io.evenkeel.db.zookeeper;

import io.evenkeel.db.store.Delta;
import io.evenkeel.db.store.Entry;
import io.evenkeel.db.store.StoreKey;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.zookeeper.data.Stat;

/** Reads the children of one node. */
record ZooKeeperDirectory(Session session, String path) {
    List<String> names() {
        return session.children(path).stream()
                .filter(name -> !name.equals(StoreKey.CLOCK))
                .toList();
    }

    long clock() {
        String clock = path + "/" + StoreKey.CLOCK;
        Stat node = session.stat(List.of(clock)).get(clock);
        return node == null ? 0 : node.getMzxid();
    }

    Delta whole() {
        session.sync();
        long revision = clock();
        return new Delta(revision, read(revision, names()).put(), Set.of());
    }

    /** What these names hold now. The clock must have been read before the names were chosen. */
    Delta read(long revision, Collection<String> names) {
        Map<String, Entry> put = new HashMap<>();
        session.read(names.stream().map(name -> path + "/" + name).toList())
                .forEach((child, entry) -> put.put(child.substring(path.length() + 1), entry));
        Set<String> removed = new HashSet<>(names);
        removed.removeAll(put.keySet());
        return new Delta(revision, put, removed);
    }
}
