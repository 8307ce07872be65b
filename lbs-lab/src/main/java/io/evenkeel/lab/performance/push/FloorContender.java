package io.evenkeel.lab.performance.push;

import com.google.common.base.Preconditions;
import com.google.protobuf.Any;
import com.google.protobuf.Empty;
import io.envoyproxy.envoy.service.discovery.v3.AggregatedDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryResponse;
import io.evenkeel.lab.performance.load.Verbatim;
import io.evenkeel.transport.listen.Sockets;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

/**
 * No control plane, but the least that one can cost on grpc-java: Evenkeel's listener, sending the same bytes to every
 * stream and reading no request. It keeps no versions, nonces or names, so it can run only with one service.
 */
public final class FloorContender {
    private static final int STREAMS_PER_TASK = 20;

    /** Each event loop's streams, which only it touches. Those of a connection open together, and so are neighbours. */
    private final Map<Executor, List<ServerCall<Empty, byte[]>>> streams = new ConcurrentHashMap<>();

    private volatile byte[] response = {};

    private FloorContender() {}

    public static void main(String[] args) throws IOException {
        Feed feed = Feed.of(args);
        Preconditions.checkArgument(feed.services() == 1, "the floor serves one service");
        FloorContender floor = new FloorContender();
        Sockets sockets = new Sockets(Map.of());
        var method = AggregatedDiscoveryServiceGrpc.getStreamAggregatedResourcesMethod().toBuilder(
                        new Unread(), new Verbatim())
                .build();
        EvenkeelContender.listen(
                feed,
                sockets,
                new SimpleMeterRegistry(),
                List.of(ServerServiceDefinition.builder(AggregatedDiscoveryServiceGrpc.SERVICE_NAME)
                        .addMethod(method, (call, headers) -> floor.open(call, sockets.currentLoop()))
                        .build()));
        feed.play(generations ->
                generations.forEach((service, generation) -> floor.publish(DiscoveryResponse.newBuilder()
                        .addResources(Any.pack(SimpleCacheContender.assignment(feed, service, generation)))
                        .build())));
    }

    private ServerCall.Listener<Empty> open(ServerCall<Empty, byte[]> call, Executor loop) {
        streams.computeIfAbsent(loop, first -> new ArrayList<>()).add(call);
        call.request(Integer.MAX_VALUE);
        call.sendHeaders(new Metadata());
        call.sendMessage(response);
        return new ServerCall.Listener<>() {};
    }

    private void publish(DiscoveryResponse next) {
        response = next.toByteArray();
        streams.forEach((loop, calls) -> loop.execute(() -> send(loop, calls, 0)));
    }

    private void send(Executor loop, List<ServerCall<Empty, byte[]>> calls, int from) {
        int to = Math.min(calls.size(), from + STREAMS_PER_TASK);
        calls.subList(from, to).forEach(call -> call.sendMessage(response));
        if (to < calls.size()) {
            loop.execute(() -> send(loop, calls, to));
        }
    }

    private static final class Unread implements MethodDescriptor.Marshaller<Empty> {
        @Override
        public Empty parse(InputStream request) {
            return Empty.getDefaultInstance();
        }

        @Override
        public InputStream stream(Empty request) {
            throw new UnsupportedOperationException("a server writes no requests");
        }
    }
}
