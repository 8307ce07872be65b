package io.evenkeel.core.xds;

import com.google.protobuf.Parser;
import io.envoyproxy.envoy.config.core.v3.Node;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One variant of xDS: how its requests change a {@link Subscription}, and how its responses state a difference. It keeps
 * no state.
 *
 * @param <Q> its request
 */
interface XdsProtocol<Q> {
    /** The fields that requests of both variants have. */
    record Header(Node node, String typeUrl, @Nullable String refusal) {}

    boolean isDelta();

    Parser<Q> parser();

    Header header(Q request);

    /** {@code first} marks the stream's first request of that type. */
    void read(Q request, Subscription subscription, boolean first);

    /** The response that conveys a difference, if the client needs one. Records it with {@link Subscription#sent}. */
    Optional<EncodedResponse> write(
            Subscription subscription, Subscription.Difference difference, Catalog catalog, long nonce);
}
