package io.evenkeel.db.store;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What an operator must mend in a store that still answers. Each is logged as it begins and ends. Safe for many threads. */
public final class StoreWarnings {
    private static final Logger log = LoggerFactory.getLogger(StoreWarnings.class);

    public enum Kind {
        /** It takes no writes. */
        FULL,
        /** Writes that can wait should, so that the others find room. */
        SHORT_OF_SPACE,
        /** It refuses the compaction that was asked for. */
        NOT_COMPACTED,
        /** Strangers can write, although this process has credentials. */
        OPEN_TO_ALL
    }

    private final Map<Kind, String> standing = new ConcurrentSkipListMap<>();

    /** {@code text} is whole sentences, with the remedy. It is kept only while {@code applies}. */
    public void set(Kind kind, boolean applies, String text) {
        if (applies && standing.put(kind, text) == null) {
            log.warn("{}", text);
        } else if (!applies && standing.remove(kind) != null) {
            log.info("The routing DB's warning {} has ended", kind);
        }
    }

    public boolean has(Kind kind) {
        return standing.containsKey(kind);
    }

    public Map<Kind, String> byKind() {
        return new TreeMap<>(standing);
    }

    public List<String> all() {
        return List.copyOf(standing.values());
    }
}
