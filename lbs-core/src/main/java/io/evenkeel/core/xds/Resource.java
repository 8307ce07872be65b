package io.evenkeel.core.xds;

import com.google.common.hash.Hashing;
import com.google.protobuf.Any;
import com.google.protobuf.ByteString;
import com.google.protobuf.Message;

/**
 * One serialised resource, shared by every stream that it is sent on.
 *
 * @param version that of the routing table it was built from
 * @param digest of the body, so the same on every worker; whether to send is decided by this alone
 * @param outline a digest of all but the weights
 */
record Resource(String name, Version version, Any body, String digest, String outline) {
    static Resource of(String name, Version version, Message message) {
        Any body = Any.pack(message);
        String digest = digest(body.getValue());
        return new Resource(name, version, body, digest, digest);
    }

    Resource withOutline(Message weightless) {
        return new Resource(name, version, body, digest, digest(weightless.toByteString()));
    }

    private static String digest(ByteString bytes) {
        return Hashing.murmur3_128().hashBytes(bytes.asReadOnlyByteBuffer()).toString();
    }
}
