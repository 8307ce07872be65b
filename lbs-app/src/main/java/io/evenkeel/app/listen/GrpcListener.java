package io.evenkeel.app.listen;

import io.evenkeel.api.HostPort;
import io.evenkeel.app.access.Gate;
import io.evenkeel.app.access.Right;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.GrpcSslContexts;
import io.grpc.netty.NettyServerBuilder;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** A gRPC server on one address. */
public final class GrpcListener implements AutoCloseable {
    /** Envoy without ADS opens a stream for each cluster, on one connection. */
    private static final int MAX_STREAMS_PER_CONNECTION = 25_000;

    private final Server server;
    private final HostPort address;
    private final Runnable endStreams;

    /**
     * What a listener serves.
     *
     * @param rightByMethod what a caller needs, by a method's full name
     * @param endStreams ends the calls that never end by themselves
     */
    public record Offer(
            List<ServerServiceDefinition> services,
            Function<String, Right> rightByMethod,
            int maxMessage,
            Runnable endStreams) {}

    /** {@code handlers} runs the services, none of which blocks. */
    public GrpcListener(Binding binding, Gate gate, Offer offer, Executor handlers) {
        NettyServerBuilder builder = NettyServerBuilder.forAddress(binding.socket())
                .addServices(offer.services())
                .intercept(new GrpcAccess(gate, offer.rightByMethod()))
                .executor(handlers)
                .maxInboundMessageSize(offer.maxMessage())
                .maxConcurrentCallsPerConnection(MAX_STREAMS_PER_CONNECTION)
                // Finds clients that vanished without closing, whose streams would otherwise stay for hours.
                .keepAliveTime(60, TimeUnit.SECONDS)
                .keepAliveTimeout(30, TimeUnit.SECONDS)
                .permitKeepAliveTime(5, TimeUnit.SECONDS)
                .permitKeepAliveWithoutCalls(true);
        try {
            Optional<SslContextBuilder> tls = gate.tls();
            if (tls.isPresent()) {
                builder.sslContext(
                        GrpcSslContexts.configure(tls.get(), SslProvider.JDK).build());
            }
            server = builder.build().start();
        } catch (IOException e) {
            throw binding.failure(e);
        }
        address = binding.bound(server.getPort());
        endStreams = offer.endStreams();
    }

    public HostPort address() {
        return address;
    }

    /** Lets calls under way finish, for a moment. */
    @Override
    public void close() {
        server.shutdown();
        endStreams.run();
        try {
            server.awaitTermination(2, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        server.shutdownNow();
    }
}
