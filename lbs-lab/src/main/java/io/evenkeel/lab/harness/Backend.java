package io.evenkeel.lab.harness;

import io.evenkeel.api.HostPort;
import io.grpc.Attributes;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServerTransportFilter;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCalls;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.util.concurrent.GlobalEventExecutor;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.List;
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

    private Backend(Protocol protocol, HostPort address) {
        this.address = address;
        InetSocketAddress socket = new InetSocketAddress(address.host(), address.port());
        shutdown = protocol == Protocol.GRPC ? serveGrpc(socket) : serveHttp(socket);
    }

    public static Backend start(Lab lab, Protocol protocol, HostPort address) {
        return lab.own(new Backend(protocol, address));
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

    /** How many calls it has answered. */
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

    private String answer() {
        calls.incrementAndGet();
        return address();
    }

    private Runnable serveGrpc(InetSocketAddress socket) {
        io.grpc.Server server = NettyServerBuilder.forAddress(socket)
                .directExecutor()
                .addService(ServerServiceDefinition.builder(Identify.SERVICE)
                        .addMethod(Identify.METHOD, ServerCalls.asyncUnaryCall((request, response) -> {
                            response.onNext(answer());
                            response.onCompleted();
                        }))
                        .build())
                .addTransportFilter(new ServerTransportFilter() {
                    @Override
                    public Attributes transportReady(Attributes attributes) {
                        connections.incrementAndGet();
                        return attributes;
                    }
                })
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

    private Runnable serveHttp(InetSocketAddress socket) {
        ChannelGroup open = new DefaultChannelGroup(GlobalEventExecutor.INSTANCE, /* stayClosed= */ true);
        DisposableServer server = HttpServer.create()
                .bindAddress(() -> socket)
                .doOnChannelInit((observer, channel, remote) -> {
                    connections.incrementAndGet();
                    open.add(channel);
                })
                .handle((request, response) -> response.sendString(Mono.just(answer())))
                .bindNow();
        return () -> {
            server.channel().close().awaitUninterruptibly();
            open.close().awaitUninterruptibly();
        };
    }
}
