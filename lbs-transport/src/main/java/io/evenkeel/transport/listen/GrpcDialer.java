package io.evenkeel.transport.listen;

import io.evenkeel.api.BearerToken;
import io.evenkeel.api.HostPort;
import io.evenkeel.transport.access.Credentials;
import io.grpc.ManagedChannel;
import io.grpc.netty.NettyChannelBuilder;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/** The dialling end of another Evenkeel's {@link GrpcListener}. */
public record GrpcDialer(Credentials credentials, Executor callbacks) {
    /** The largest service, with its labels. */
    private static final int MAX_RESPONSE_BYTES = 256 << 20;

    /** Connects when it is first used. */
    public ManagedChannel to(HostPort address) {
        NettyChannelBuilder channel = NettyChannelBuilder.forAddress(
                        address.host(), address.port(), BearerToken.addTo(credentials.forGrpc(), credentials.token()))
                .executor(callbacks)
                .maxInboundMessageSize(MAX_RESPONSE_BYTES)
                .keepAliveTime(10, TimeUnit.SECONDS)
                .keepAliveTimeout(5, TimeUnit.SECONDS)
                .disableServiceConfigLookUp();
        credentials.nameOf(address).ifPresent(channel::overrideAuthority);
        return channel.build();
    }
}
