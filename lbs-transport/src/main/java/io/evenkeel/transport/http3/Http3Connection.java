package io.evenkeel.transport.http3;

import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.handler.codec.http3.DefaultHttp3GoAwayFrame;
import io.netty.handler.codec.http3.DefaultHttp3SettingsFrame;
import io.netty.handler.codec.http3.Http3;
import io.netty.handler.codec.http3.Http3ErrorCode;
import io.netty.handler.codec.http3.Http3ServerConnectionHandler;
import io.netty.handler.codec.http3.Http3Settings;
import io.netty.handler.codec.quic.QuicChannel;
import io.netty.handler.codec.quic.QuicStreamChannel;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import javax.net.ssl.SSLSession;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One client's connection, from its handshake to its graceful end (RFC 9114, 5.2). */
final class Http3Connection extends ChannelInboundHandlerAdapter {
    private static final Logger LOG = LoggerFactory.getLogger(Http3Connection.class);

    private static final Duration HANDSHAKE_TIMEOUT = Duration.ofSeconds(10);

    /** As much as a request's first line and its headers may have over TCP. */
    private static final int MAX_HEADER_BYTES = 12 << 10;

    /** The IDs of a client's requests are the multiples of this. */
    private static final int ID_STEP = 4;

    private static final long GREATEST_ID = (1L << 62) - ID_STEP;

    private final QuicChannel channel;
    private final SSLSession session;
    private long nextId;

    /** Requests from this ID on are rejected. */
    private long refusedFrom = Long.MAX_VALUE;

    /** {@code requests} serves a stream, or returns false if it has no room. */
    Http3Connection(QuicChannel channel, Predicate<QuicStreamChannel> requests) {
        this.channel = channel;
        this.session = Objects.requireNonNull(channel.sslEngine()).getSession();
        ChannelInitializer<QuicStreamChannel> streams = new ChannelInitializer<>() {
            @Override
            protected void initChannel(QuicStreamChannel stream) {
                nextId = Math.max(nextId, stream.streamId() + ID_STEP);
                if (stream.streamId() >= refusedFrom || !requests.test(stream)) {
                    reject(stream);
                }
            }
        };
        Http3Settings settings = new Http3Settings().maxFieldSectionSize(MAX_HEADER_BYTES);
        channel.pipeline()
                .addLast(
                        new Http3ServerConnectionHandler(
                                streams, null, null, new DefaultHttp3SettingsFrame(settings), true),
                        this);
        Future<?> deadline = channel.eventLoop()
                .schedule(this::closeUnlessEstablished, HANDSHAKE_TIMEOUT.toNanos(), TimeUnit.NANOSECONDS);
        var unused = channel.closeFuture().addListener(closed -> deadline.cancel(false));
    }

    SSLSession session() {
        return session;
    }

    /** Asks the client to send its next requests on a new connection. Those that are on their way are still served. */
    void askToLeave() {
        goAway(GREATEST_ID);
    }

    /** Serves only the requests that have come. The client learns that it may safely send the others elsewhere. */
    void refuseMore() {
        goAway(nextId);
    }

    void close() {
        var unused = channel.close(true, Http3ErrorCode.H3_NO_ERROR.code(), Unpooled.EMPTY_BUFFER);
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        if (refusedFrom <= GREATEST_ID) {
            sendGoAway();
        }
        context.fireChannelActive();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        // The codecs close the connection if they must.
        LOG.debug("A fault on the connection of {}", channel.remoteSocketAddress(), cause);
    }

    private void goAway(long firstRefused) {
        refusedFrom = Math.min(refusedFrom, firstRefused);
        sendGoAway();
    }

    private void sendGoAway() {
        // There is none until the handshake has ended.
        QuicStreamChannel control = Http3.getLocalControlStream(channel);
        if (control != null) {
            var unused = control.writeAndFlush(new DefaultHttp3GoAwayFrame(refusedFrom));
        }
    }

    private void closeUnlessEstablished() {
        if (!channel.isActive()) {
            var unused = channel.close();
        }
    }

    private static void reject(QuicStreamChannel stream) {
        var unusedReset = stream.shutdownOutput(Http3ErrorCode.H3_REQUEST_REJECTED.code());
        var unused = stream.close();
    }
}
