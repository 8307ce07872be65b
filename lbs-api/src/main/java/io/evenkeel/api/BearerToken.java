package io.evenkeel.api;

import io.grpc.CallCredentials;
import io.grpc.ChannelCredentials;
import io.grpc.CompositeChannelCredentials;
import io.grpc.Metadata;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/** Shows a token on each gRPC call. It is asked for each time, so that it can rotate. */
public final class BearerToken extends CallCredentials {
    public static final Metadata.Key<String> HEADER =
            Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);

    private final Supplier<String> token;

    private BearerToken(Supplier<String> token) {
        this.token = token;
    }

    /** The transport's credentials, and the token if there is one. */
    public static ChannelCredentials addTo(ChannelCredentials transport, Optional<Supplier<String>> token) {
        return token.isEmpty()
                ? transport
                : CompositeChannelCredentials.create(transport, new BearerToken(token.get()));
    }

    @Override
    public void applyRequestMetadata(RequestInfo request, Executor executor, MetadataApplier applier) {
        Metadata headers = new Metadata();
        headers.put(HEADER, "Bearer " + token.get());
        applier.apply(headers);
    }
}
