package io.evenkeel.db;

import io.evenkeel.api.Names;
import io.evenkeel.db.store.Delta;
import io.evenkeel.db.store.Entry;
import io.evenkeel.db.store.StoreKey;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Decodes a directory's changes for a folder's listener. A batch is held back while a large value in it has been
 * replaced and the news of that is still on its way, since otherwise its revision would promise too much.
 */
final class FolderWatch<T> implements Watch.Listener {
    private final String directory;
    private final ValueReader<T> reader;
    private final Consumer<Changes<T>> listener;

    // The batch in the making.
    private final Map<String, Entry> undecoded = new HashMap<>();
    private final Map<String, Stored<T>> put = new HashMap<>();
    private final Map<String, UnreadableValueException> unreadable = new HashMap<>();
    private final Set<String> removed = new HashSet<>();

    private final UnreadableValues standing = new UnreadableValues();
    private volatile List<String> problems = List.of();

    FolderWatch(String directory, ValueReader<T> reader, Consumer<Changes<T>> listener) {
        this.directory = directory;
        this.reader = reader;
        this.listener = listener;
    }

    @Override
    public void changed(String identity, Delta delta) {
        delta.removed().stream().filter(Names::isName).forEach(name -> {
            forget(name);
            removed.add(name);
        });
        delta.put().forEach((name, entry) -> {
            if (Names.isName(name)) {
                forget(name);
                undecoded.put(name, entry);
            }
        });
        undecoded.entrySet().removeIf(entry -> decode(entry.getKey(), entry.getValue()));
        if (undecoded.isEmpty()) {
            Changes<T> changes = new Changes<>(
                    identity, delta.revision(), Map.copyOf(put), Set.copyOf(removed), Map.copyOf(unreadable));
            put.clear();
            removed.clear();
            unreadable.clear();
            standing.apply(changes);
            problems = standing.messages();
            Watch.deliver(directory, listener, changes);
        }
    }

    /** The values that cannot be read at present. For any thread. */
    List<String> problems() {
        return problems;
    }

    private void forget(String name) {
        undecoded.remove(name);
        put.remove(name);
        unreadable.remove(name);
        removed.remove(name);
    }

    private boolean decode(String name, Entry entry) {
        try {
            reader.read(new StoreKey(directory, name), entry).ifPresent(value -> put.put(name, value));
            return put.containsKey(name);
        } catch (UnreadableValueException e) {
            unreadable.put(name, e);
            return true;
        }
    }
}
