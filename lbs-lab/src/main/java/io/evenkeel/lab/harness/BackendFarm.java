package io.evenkeel.lab.harness;

import static java.util.Objects.requireNonNull;

import io.grpc.Grpc;
import io.grpc.InsecureServerCredentials;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCalls;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/** Thousands of gRPC backends, as one server with a loopback address for each. Like a {@link Backend}, each answers with its address. */
public final class BackendFarm implements Closeable {
    private final List<String> addresses;
    private final AtomicLong connections = new AtomicLong();
    private final io.grpc.Server server;

    public BackendFarm(int size) throws IOException {
        int port = Ports.free().port();
        List<InetSocketAddress> sockets = IntStream.range(0, size)
                .mapToObj(i -> new InetSocketAddress("127.1." + i / 250 + "." + (1 + i % 250), port))
                .toList();
        addresses = sockets.stream().map(BackendFarm::text).toList();
        NettyServerBuilder builder = NettyServerBuilder.forAddress(sockets.get(0), InsecureServerCredentials.create());
        sockets.subList(1, size).forEach(builder::addListenAddress);
        server = builder.directExecutor()
                .addService(ServerServiceDefinition.builder(Identify.SERVICE)
                        .addMethod(Identify.METHOD, this::identify)
                        .build())
                .addTransportFilter(Backend.countingInto(connections))
                .build()
                .start();
    }

    public List<String> addresses() {
        return addresses;
    }

    /** How many it has accepted, over all addresses. */
    public long connections() {
        return connections.get();
    }

    @Override
    public void close() {
        server.shutdownNow();
    }

    private ServerCall.Listener<String> identify(ServerCall<String, String> call, Metadata headers) {
        String address =
                text((InetSocketAddress) requireNonNull(call.getAttributes().get(Grpc.TRANSPORT_ATTR_LOCAL_ADDR)));
        return ServerCalls.<String, String>asyncUnaryCall((request, response) -> {
                    response.onNext(address);
                    response.onCompleted();
                })
                .startCall(call, headers);
    }

    private static String text(InetSocketAddress socket) {
        return socket.getAddress().getHostAddress() + ":" + socket.getPort();
    }
}
