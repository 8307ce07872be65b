package io.evenkeel.core.xds;

import com.google.common.hash.Hashing;
import com.google.protobuf.Any;
import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import io.envoyproxy.envoy.service.discovery.v3.DeltaDiscoveryResponse;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryResponse;
import io.envoyproxy.envoy.service.discovery.v3.Resource;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/** One serialised resource, shared by every stream that it is sent on, in either protocol. */
final class EncodedResource {
    private final String name;
    private final XdsVersion version;
    private final long digest;
    private final long digestWithoutWeights;
    /** A state-of-the-world response and a delta response's entry both have the body as their field 2. */
    private final byte[] body;

    /** Made when a delta stream is first sent it. */
    private volatile byte @Nullable [] deltaEntry;

    private EncodedResource(String name, XdsVersion version, byte[] body, long digest, long digestWithoutWeights) {
        this.name = name;
        this.version = version;
        this.body = body;
        this.digest = digest;
        this.digestWithoutWeights = digestWithoutWeights;
    }

    static EncodedResource of(String name, XdsVersion version, Message message) {
        Any packed = Any.pack(message);
        long digest = digest(packed.getValue());
        return new EncodedResource(
                name,
                version,
                EncodedResponse.field(DiscoveryResponse.RESOURCES_FIELD_NUMBER, packed.toByteArray()),
                digest,
                digest);
    }

    EncodedResource withDigestOf(ByteString weightless) {
        return new EncodedResource(name, version, body, digest, digest(weightless));
    }

    /** The same bytes, found in another version of its table. */
    EncodedResource at(XdsVersion other) {
        return new EncodedResource(name, other, body, digest, digestWithoutWeights);
    }

    /** In a response, but for a delta entry's version. */
    int size() {
        return name.length() + body.length;
    }

    String name() {
        return name;
    }

    /** That of the routing table it was built from. */
    XdsVersion version() {
        return version;
    }

    /** Of the body, so the same on every worker. Whether to send is decided by this alone. */
    long digest() {
        return digest;
    }

    /** A digest of all but the weights. */
    long digestWithoutWeights() {
        return digestWithoutWeights;
    }

    /** Parsed anew, for the rare reader. */
    Any body() {
        try {
            return DiscoveryResponse.parseFrom(body).getResources(0);
        } catch (InvalidProtocolBufferException e) {
            throw new AssertionError("these bytes were written here", e);
        }
    }

    void addTo(EncodedResponse response, boolean delta) {
        if (delta) {
            response.add(deltaEntry());
        }
        response.add(body);
    }

    private byte[] deltaEntry() {
        byte[] made = deltaEntry;
        if (made == null) {
            byte[] entry = Resource.newBuilder()
                    .setName(name)
                    .setVersion(version.with(digest))
                    .build()
                    .toByteArray();
            made = EncodedResponse.field(DeltaDiscoveryResponse.RESOURCES_FIELD_NUMBER, entry, body.length);
            deltaEntry = made;
        }
        return made;
    }

    /** Of a set, in whatever order. */
    static long digest(Collection<EncodedResource> resources) {
        return resources.stream().mapToLong(EncodedResource::digest).sum();
    }

    private static long digest(ByteString bytes) {
        return Hashing.murmur3_128().hashBytes(bytes.asReadOnlyByteBuffer()).asLong();
    }
}
