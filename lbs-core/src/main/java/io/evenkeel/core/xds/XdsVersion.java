package io.evenkeel.core.xds;

import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryResponse;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A point in one routing DB's history, written {@code IDENTITY/REVISION}. Every worker of a datacenter can tell from it
 * whether a client has seen tables that the worker has not.
 */
final class XdsVersion {
    private static final Splitter PARTS = Splitter.on('/').limit(3);

    private static final Pattern DIGEST = Pattern.compile("[0-9a-f]{1,16}");

    private final String identity;
    private final long revision;
    /** Made once for the thousands of responses that carry it. */
    private volatile byte @Nullable [] field;

    XdsVersion(String identity, long revision) {
        this.identity = identity;
        this.revision = revision;
    }

    /** Ignores anything after a second slash. Another control plane's version reads as that of a store unknown to us. */
    static XdsVersion parse(String text) {
        List<String> parts = PARTS.splitToList(text);
        Long revision = parts.size() < 2 ? null : Longs.tryParse(parts.get(1));
        return revision == null ? new XdsVersion("", 0) : new XdsVersion(parts.get(0), revision);
    }

    /** The hexadecimal number after the second slash. Without one it is 0, which is as unlikely to match as any other. */
    static long digestIn(String text) {
        List<String> parts = PARTS.splitToList(text);
        return parts.size() == 3 && DIGEST.matcher(parts.get(2)).matches()
                ? Long.parseUnsignedLong(parts.get(2), 16)
                : 0;
    }

    String identity() {
        return identity;
    }

    long revision() {
        return revision;
    }

    /** As a response's version, which has the same number in both protocols. */
    byte[] field() {
        byte[] made = field;
        if (made == null) {
            made = EncodedResponse.field(DiscoveryResponse.VERSION_INFO_FIELD_NUMBER, toString());
            field = made;
        }
        return made;
    }

    byte[] fieldWith(long digest) {
        return EncodedResponse.field(DiscoveryResponse.VERSION_INFO_FIELD_NUMBER, with(digest));
    }

    String with(long digest) {
        return this + "/" + Long.toHexString(digest);
    }

    XdsVersion orLater(XdsVersion other) {
        return identity.equals(other.identity) && revision >= other.revision ? this : other;
    }

    @Override
    public String toString() {
        return identity + "/" + revision;
    }
}
