package io.evenkeel.app.listen.shortcut;

import io.grpc.Attributes;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerTransportFilter;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2Stream;
import java.net.SocketAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Lets the messages of chosen streams pass straight between their service and Netty's HTTP/2 codec. When one change
 * goes to thousands of streams, gRPC's queues and buffers in between cost more than all of the service's own work.
 *
 * <p>gRPC still opens, guards and ends each call, and carries every message that is at all unusual; see {@link
 * ShortcutCall}. The server must run its services on the event loop, with this as its outermost interceptor.
 */
public final class Shortcuts extends ServerTransportFilter implements ServerInterceptor {
    private static final Attributes.Key<DataFrames> FRAMES = Attributes.Key.create("frames");

    private final Predicate<String> chosen;
    /** gRPC tells a filter nothing of a connection but its two ends. */
    private final Map<Ends, Channel> connecting = new ConcurrentHashMap<>();

    private record Ends(
            @Nullable SocketAddress local, @Nullable SocketAddress remote) {}

    /** @param chosen by its full name, whether a method streams both ways and takes each request as it comes */
    public Shortcuts(Predicate<String> chosen) {
        this.chosen = chosen;
    }

    /** Call it for each new connection, before gRPC has it. */
    public void accepted(Channel connection) {
        Ends ends = new Ends(connection.localAddress(), connection.remoteAddress());
        connecting.put(ends, connection);
        var unused = connection.closeFuture().addListener(closed -> connecting.remove(ends, connection));
    }

    @Override
    public Attributes transportReady(Attributes transport) {
        Channel connection = connecting.remove(new Ends(
                transport.get(Grpc.TRANSPORT_ATTR_LOCAL_ADDR), transport.get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR)));
        ChannelHandlerContext codec =
                connection == null ? null : connection.pipeline().context(Http2ConnectionHandler.class);
        return codec == null
                ? transport
                : transport.toBuilder().set(FRAMES, DataFrames.tap(codec)).build();
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        DataFrames frames = call.getAttributes().get(FRAMES);
        Http2Stream stream = frames == null ? null : frames.opening();
        if (frames == null
                || stream == null
                || !chosen.test(call.getMethodDescriptor().getFullMethodName())) {
            return next.startCall(call, headers);
        }
        return new ShortcutCall<>(call, frames, stream).start(headers, next);
    }
}
