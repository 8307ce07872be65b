package io.evenkeel.core.xds;

import com.google.common.hash.Hashing;
import com.google.protobuf.Any;
import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import io.envoyproxy.envoy.service.discovery.v3.DeltaDiscoveryResponse;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryResponse;
import java.util.Collection;

/** One serialised resource, shared by every stream that it is sent on, in either protocol. */
final class Resource {
    private final String name;
    private final Version version;
    private final long digest;
    private final long outline;
    /** A state-of-the-world response and a delta response's entry both have the body as their field 2. */
    private final byte[] body;

    private final byte[] deltaEntry;

    private Resource(String name, Version version, byte[] body, long digest, long outline) {
        this.name = name;
        this.version = version;
        this.body = body;
        this.digest = digest;
        this.outline = outline;
        byte[] entry = io.envoyproxy.envoy.service.discovery.v3.Resource.newBuilder()
                .setName(name)
                .setVersion(version.with(digest))
                .build()
                .toByteArray();
        deltaEntry = Response.field(DeltaDiscoveryResponse.RESOURCES_FIELD_NUMBER, entry, body.length);
    }

    static Resource of(String name, Version version, Message message) {
        Any packed = Any.pack(message);
        long digest = digest(packed.getValue());
        return new Resource(
                name,
                version,
                Response.field(DiscoveryResponse.RESOURCES_FIELD_NUMBER, packed.toByteArray()),
                digest,
                digest);
    }

    Resource withOutline(Message weightless) {
        return new Resource(name, version, body, digest, digest(weightless.toByteString()));
    }

    String name() {
        return name;
    }

    /** That of the routing table it was built from. */
    Version version() {
        return version;
    }

    /** Of the body, so the same on every worker. Whether to send is decided by this alone. */
    long digest() {
        return digest;
    }

    /** A digest of all but the weights. */
    long outline() {
        return outline;
    }

    /** Parsed anew, for the rare reader. */
    Any body() {
        try {
            return DiscoveryResponse.parseFrom(body).getResources(0);
        } catch (InvalidProtocolBufferException e) {
            throw new AssertionError("these bytes were written here", e);
        }
    }

    void addTo(Response response, boolean delta) {
        if (delta) {
            response.add(deltaEntry);
        }
        response.add(body);
    }

    /** Of a set, in whatever order. */
    static long digest(Collection<Resource> resources) {
        return resources.stream().mapToLong(Resource::digest).sum();
    }

    private static long digest(ByteString bytes) {
        return Hashing.murmur3_128().hashBytes(bytes.asReadOnlyByteBuffer()).asLong();
    }
}
