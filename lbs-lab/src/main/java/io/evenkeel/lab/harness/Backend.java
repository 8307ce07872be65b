package io.evenkeel.lab.harness;

import io.evenkeel.api.HostPort;
import io.grpc.Attributes;
import io.grpc.InsecureServerCredentials;
import io.grpc.ServerCredentials;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServerTransportFilter;
import io.grpc.Status;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.util.concurrent.GlobalEventExecutor;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;

/** A server in this JVM that answers every call with its own address. */
public final class Backend implements Closeable {
    public enum Protocol {
        HTTP1,
        GRPC
    }

    private final HostPort address;
    private final AtomicLong calls = new AtomicLong();
    private final AtomicLong connections = new AtomicLong();
    private final Runnable shutdown;
    private volatile CompletableFuture<Void> gate = CompletableFuture.completedFuture(null);
    private volatile Executor answering = Runnable::run;
    private volatile boolean failing;

    private Backend(Protocol protocol, HostPort address, ServerCredentials credentials) {
        this.address = address;
        InetSocketAddress socket = new InetSocketAddress(address.host(), address.port());
        shutdown = protocol == Protocol.GRPC ? serveGrpc(socket, credentials) : serveHttp(socket);
    }

    public static Backend start(Lab lab, Protocol protocol, HostPort address) {
        return lab.own(new Backend(protocol, address, InsecureServerCredentials.create()));
    }

    /** A gRPC backend behind TLS. */
    public static Backend start(Lab lab, ServerCredentials credentials) {
        return lab.own(new Backend(Protocol.GRPC, Ports.free(), credentials));
    }

    public static List<Backend> fleet(Lab lab, Protocol protocol, int size) {
        return Stream.generate(() -> start(lab, protocol, Ports.free()))
                .limit(size)
                .toList();
    }

    /** As in a service file, a report and a {@link Tally}. */
    public String address() {
        return address.toString();
    }

    /** How many calls it has received. */
    public long calls() {
        return calls.get();
    }

    /** How many connections it has accepted. */
    public long connections() {
        return connections.get();
    }

    /** Drops its listener and its connections without a word, as a crash would. */
    @Override
    public void close() {
        shutdown.run();
    }

    /** From now on it answers UNAVAILABLE, or 503; or no longer does. */
    public void setFailing(boolean failing) {
        this.failing = failing;
    }

    /** From now on it takes calls and leaves them unanswered, until {@link #resume}. */
    public void stall() {
        gate = new CompletableFuture<>();
    }

    /** From now on it takes this long over each call. */
    public void setDelay(Duration delay) {
        answering = CompletableFuture.delayedExecutor(delay.toNanos(), TimeUnit.NANOSECONDS, Runnable::run);
    }

    public void resume() {
        gate.complete(null);
    }

    /** Says whether to serve a call, when that is due. */
    private CompletableFuture<Boolean> receive() {
        calls.incrementAndGet();
        return gate.thenApplyAsync(open -> !failing, answering);
    }

    private Runnable serveGrpc(InetSocketAddress socket, ServerCredentials credentials) {
        io.grpc.Server server = NettyServerBuilder.forAddress(socket, credentials)
                .directExecutor()
                .addService(ServerServiceDefinition.builder(Identify.SERVICE)
                        .addMethod(Identify.METHOD, ServerCalls.asyncUnaryCall((request, response) -> {
                            // With a handler, a late answer to a cancelled call is dropped quietly.
                            ((ServerCallStreamObserver<String>) response).setOnCancelHandler(() -> {});
                            var unused = receive().thenAccept(serve -> {
                                if (serve) {
                                    response.onNext(address());
                                    response.onCompleted();
                                } else {
                                    response.onError(Status.UNAVAILABLE
                                            .withDescription("failing")
                                            .asException());
                                }
                            });
                        }))
                        .build())
                .addTransportFilter(countingInto(connections))
                .build();
        try {
            server.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return () -> {
            try {
                server.shutdownNow().awaitTermination();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        };
    }

    static ServerTransportFilter countingInto(AtomicLong connections) {
        return new ServerTransportFilter() {
            @Override
            public Attributes transportReady(Attributes attributes) {
                connections.incrementAndGet();
                return attributes;
            }
        };
    }

    private Runnable serveHttp(InetSocketAddress socket) {
        ChannelGroup open = new DefaultChannelGroup(GlobalEventExecutor.INSTANCE, /* stayClosed= */ true);
        DisposableServer server = HttpServer.create()
                .bindAddress(() -> socket)
                .doOnChannelInit((observer, channel, remote) -> {
                    connections.incrementAndGet();
                    open.add(channel);
                })
                .handle((request, response) -> Mono.fromFuture(receive())
                        .flatMap(serve -> response.status(serve ? 200 : 503)
                                .sendString(Mono.just(address()))
                                .then()))
                .bindNow();
        return () -> {
            server.channel().close().awaitUninterruptibly();
            open.close().awaitUninterruptibly();
        };
    }
}
