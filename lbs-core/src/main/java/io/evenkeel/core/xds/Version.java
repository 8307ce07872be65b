package io.evenkeel.core.xds;

import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import java.util.List;

/**
 * A point in one routing DB's history, written {@code IDENTITY/REVISION}. Every worker of a datacenter can tell from it
 * whether a client has seen tables that the worker has not.
 */
record Version(String identity, long revision) {
    private static final Splitter PARTS = Splitter.on('/').limit(3);

    /** Ignores anything after a second slash. Another control plane's version reads as that of a store unknown to us. */
    static Version parse(String text) {
        List<String> parts = PARTS.splitToList(text);
        Long revision = parts.size() < 2 ? null : Longs.tryParse(parts.get(1));
        return revision == null ? new Version("", 0) : new Version(parts.get(0), revision);
    }

    /** What follows the second slash, or "" without one. */
    static String digestIn(String text) {
        List<String> parts = PARTS.splitToList(text);
        return parts.size() < 3 ? "" : parts.get(2);
    }

    Version orLater(Version other) {
        return identity.equals(other.identity) && revision >= other.revision ? this : other;
    }

    @Override
    public String toString() {
        return identity + "/" + revision;
    }
}
