package io.evenkeel.client;

import io.evenkeel.api.BearerToken;
import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * How to get into the control plane.
 *
 * @param token asked for a bearer token before each call, so that it can rotate; must not block
 */
public record Access(ChannelCredentials transport, Optional<Supplier<String>> token) {
    public static final Access PLAINTEXT = new Access(InsecureChannelCredentials.create(), Optional.empty());

    /** A channel to {@code HOST:PORT}, or to any gRPC target. It connects when it is first used. */
    public ManagedChannel dial(String target) {

        return Grpc.newChannelBuilder(target, BearerToken.addTo(transport, token))
                // Without pings, a connection to a machine that has vanished stays in use for many minutes.
                .keepAliveTime(20, TimeUnit.SECONDS)
                .keepAliveTimeout(10, TimeUnit.SECONDS)
                // Of a name with several addresses, every process would otherwise choose the first.
                .defaultServiceConfig(Map.of(
                        "loadBalancingConfig", List.of(Map.of("pick_first", Map.of("shuffleAddressList", true)))))
                .disableServiceConfigLookUp()
                .directExecutor()
                .build();
    }
}
