package io.evenkeel.core.xds;

import com.google.protobuf.ByteString;
import io.envoyproxy.controlplane.cache.Resources;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryResponse;
import java.util.Arrays;
import java.util.Optional;

/** The kinds of resource, in the order in which the protocol wants updates sent. */
@SuppressWarnings("ImmutableEnumChecker") // The array is never written.
public enum ResourceType {
    CLUSTER(Resources.V3.CLUSTER_TYPE_URL, true),
    ASSIGNMENT(Resources.V3.ENDPOINT_TYPE_URL, false),
    LISTENER(Resources.V3.LISTENER_TYPE_URL, true),
    ROUTE(Resources.V3.ROUTE_TYPE_URL, false),
    SECRET(Resources.V3.SECRET_TYPE_URL, false);

    private final String url;
    private final ByteString urlBytes;
    private final byte[] urlField;
    private final boolean root;

    ResourceType(String url, boolean root) {
        this.url = url;
        this.urlBytes = ByteString.copyFromUtf8(url);
        this.urlField = EncodedResponse.field(DiscoveryResponse.TYPE_URL_FIELD_NUMBER, url);
        this.root = root;
    }

    static Optional<ResourceType> of(String url) {
        return Arrays.stream(values()).filter(type -> type.url.equals(url)).findFirst();
    }

    String url() {
        return url;
    }

    boolean hasUrl(ByteString other) {
        return urlBytes.equals(other);
    }

    /** Both protocols give these two fields the same numbers. */
    EncodedResponse newResponse(long nonce) {
        return new EncodedResponse()
                .add(urlField)
                .add(EncodedResponse.field(DiscoveryResponse.NONCE_FIELD_NUMBER, Long.toString(nonce)));
    }

    /** A root type has a wildcard, and a state-of-the-world response deletes whatever it leaves out. */
    boolean isRoot() {
        return root;
    }
}
