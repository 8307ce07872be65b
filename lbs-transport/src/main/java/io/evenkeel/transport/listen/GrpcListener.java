package io.evenkeel.transport.listen;

import com.google.common.util.concurrent.MoreExecutors;
import io.evenkeel.api.HostPort;
import io.evenkeel.transport.access.AccessControl;
import io.evenkeel.transport.access.Right;
import io.grpc.Attributes;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerCallExecutorSupplier;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServerTransportFilter;
import io.grpc.netty.NettyServerBuilder;
import io.netty.channel.EventLoopGroup;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ApplicationProtocolNames;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;

/** A gRPC server on one address. */
public final class GrpcListener implements Listener {
    /** Envoy without ADS opens a stream for each cluster, on one connection. */
    private static final int MAX_STREAMS_PER_CONNECTION = 25_000;

    private static final Duration HANDSHAKE = Duration.ofSeconds(2);

    private static final ApplicationProtocolConfig HTTP_2 = new ApplicationProtocolConfig(
            ApplicationProtocolConfig.Protocol.ALPN,
            ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
            ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT,
            ApplicationProtocolNames.HTTP_2);

    private final Sockets sockets;
    private final ListenAddress listenAddress;
    /** By the client's address. A connection that is closed before its handshake fails its calls; GOAWAY does not. */
    private final InFlight handshakes = new InFlight();

    private final Server server;
    private final HostPort address;
    private final Supplier<List<Runnable>> streamEnds;

    /**
     * What a listener serves.
     *
     * @param rightByMethod what a caller needs, by a method's full name
     * @param streamEnds for each open call that never ends by itself, the way to end it
     * @param quickMethods those whose usual message costs less than waking another thread, and so is handled where it is read
     */
    public record Offer(
            List<ServerServiceDefinition> services,
            Function<String, Right> rightByMethod,
            int maxMessage,
            Supplier<List<Runnable>> streamEnds,
            Set<String> quickMethods) {
        public Offer(
                List<ServerServiceDefinition> services,
                Function<String, Right> rightByMethod,
                int maxMessage,
                Supplier<List<Runnable>> streamEnds) {
            this(services, rightByMethod, maxMessage, streamEnds, Set.of());
        }
    }

    /** {@code handlers} runs the services, none of which blocks. */
    public GrpcListener(
            Sockets sockets, ListenAddress listenAddress, AccessControl accessControl, Offer offer, Executor handlers) {
        this.sockets = sockets;
        this.listenAddress = listenAddress;
        EventLoopGroup loops = sockets.newConnectionLoops();
        GrpcMemory memory = new GrpcMemory(sockets.memory());
        NettyServerBuilder builder = NettyServerBuilder.forAddress(listenAddress.socket())
                .channelFactory(() -> sockets.stream(listenAddress, connection -> {
                    handshakes.began(connection.remoteAddress(), connection);
                    accessControl.follow(connection);
                }))
                .bossEventLoopGroup(sockets.acceptor())
                .workerEventLoopGroup(loops)
                .addTransportFilter(new HandshakeDone())
                .addServices(offer.services().stream().map(FieldLimit::addTo).toList())
                .addStreamTracerFactory(memory)
                // A call passes through these from the last to the first.
                .intercept(new UnsentResponses(sockets.memory().unsent(), loops, offer.rightByMethod()))
                .intercept(memory)
                .intercept(new GrpcAccess(accessControl, offer.rightByMethod()))
                .executor(handlers)
                // A fixed window, since probing for a better one costs a ping and its answer for each message.
                .flowControlWindow(NettyServerBuilder.DEFAULT_FLOW_CONTROL_WINDOW)
                .maxInboundMessageSize(offer.maxMessage())
                .maxConcurrentCallsPerConnection(MAX_STREAMS_PER_CONNECTION)
                // Finds clients that vanished without closing, whose streams would otherwise stay for hours.
                .keepAliveTime(60, TimeUnit.SECONDS)
                .keepAliveTimeout(30, TimeUnit.SECONDS)
                .permitKeepAliveTime(5, TimeUnit.SECONDS)
                .permitKeepAliveWithoutCalls(true);
        if (!offer.quickMethods().isEmpty()) {
            builder.callExecutor(new ServerCallExecutorSupplier() {
                @Override
                public <Q, A> Executor getExecutor(ServerCall<Q, A> call, Metadata headers) {
                    return offer.quickMethods()
                                    .contains(call.getMethodDescriptor().getFullMethodName())
                            ? MoreExecutors.directExecutor()
                            : handlers;
                }
            });
        }
        accessControl.tls(HTTP_2).ifPresent(builder::sslContext);
        try {
            server = builder.build().start();
        } catch (IOException e) {
            throw listenAddress.failure(e);
        }
        address = listenAddress.bound(server.getPort());
        streamEnds = offer.streamEnds();
    }

    @Override
    public HostPort address() {
        return address;
    }

    /** GOAWAY sends new calls elsewhere at once. Streams go on until their turn comes. */
    @Override
    public void drain(Drain drain) throws InterruptedException {
        sockets.close(listenAddress);
        handshakes.awaitNone(HANDSHAKE);
        server.shutdown();
        new StreamDrainer(TimeUnit.NANOSECONDS::sleep).spread(streamEnds.get(), drain.period());
        // A stream may have been on its way to the server when the list was made.
        for (long waited = 0;
                waited < GRACE.toMillis() && !server.awaitTermination(100, TimeUnit.MILLISECONDS);
                waited += 100) {
            streamEnds.get().forEach(Runnable::run);
        }
    }

    @Override
    public void close() {
        server.shutdownNow();
    }

    private final class HandshakeDone extends ServerTransportFilter {
        @Override
        public Attributes transportReady(Attributes transport) {
            Optional.ofNullable(transport.get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR)).ifPresent(handshakes::ended);
            return transport;
        }
    }
}
