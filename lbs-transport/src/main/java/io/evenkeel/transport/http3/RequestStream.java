package io.evenkeel.transport.http3;

import io.evenkeel.transport.listen.HttpListener;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.codec.http3.Http3ErrorCode;
import io.netty.handler.codec.http3.Http3FrameToHttpObjectCodec;
import io.netty.handler.codec.quic.QuicException;
import io.netty.handler.codec.quic.QuicStreamChannel;
import io.netty.util.ReferenceCountUtil;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.netty.NettyPipeline;
import reactor.netty.http.server.HttpServerConfig;

/**
 * Has a stream look like an HTTP/1.1 connection with one request, so that the handlers of TCP serve it. Reactor Netty's
 * own HTTP/3 server would not do, because it lets nobody choose connection IDs.
 */
final class RequestStream {
    private static final Logger LOG = LoggerFactory.getLogger(RequestStream.class);

    /** A stream that is in use may look forgotten until its next acknowledgement. */
    private static final Duration FORGOTTEN_FOR = Duration.ofSeconds(1);

    private final QuicStreamChannel stream;
    private final boolean cameCancelled;
    private @Nullable HttpMethod method;
    private @Nullable ChannelFuture lastWrite;

    private RequestStream(QuicStreamChannel stream) {
        this.stream = stream;
        // Netty gives such a stream no window, where a full one would make it unwritable.
        this.cameCancelled = stream.isWritable() && stream.bytesBeforeUnwritable() == 0;
    }

    /** {@code http} must end each connection after one request. */
    static void serve(QuicStreamChannel stream, HttpServerConfig http) {
        RequestStream request = new RequestStream(stream);
        // A body is read only as fast as its handler takes it.
        stream.config().setAutoRead(false);
        stream.pipeline().addLast(request.new Frames(), http.channelInitializer(http.childObserver(), null, true));
        stream.pipeline()
                .addAfter(NettyPipeline.HttpCodec, null, request.new Messages())
                .replace(NettyPipeline.HttpCodec, NettyPipeline.HttpCodec, new Http3FrameToHttpObjectCodec(true));
    }

    private void fail(Throwable cause) {
        LOG.debug("A request was cancelled or malformed", cause);
        if (!(cause instanceof QuicException)) {
            var unusedReset = stream.shutdownOutput(Http3ErrorCode.H3_MESSAGE_ERROR.code());
        }
        var unused = stream.close();
    }

    /**
     * Whether the client cancelled the request before its answer began. QUIC then forgets the stream, and Netty, which takes
     * that for a full window, queues the answer for ever. Only a window that is full has no room left.
     */
    private boolean isForgotten() {
        return !stream.isWritable() && (cameCancelled || stream.bytesBeforeUnwritable() > 0);
    }

    private void closeAfter(Duration delay, BooleanSupplier condition) {
        Runnable check = () -> {
            if (condition.getAsBoolean()) {
                var unused = stream.close();
            }
        };
        Future<?> timer = stream.eventLoop().schedule(check, delay.toNanos(), TimeUnit.NANOSECONDS);
        var unused = stream.closeFuture().addListener(closed -> timer.cancel(false));
    }

    /** Below the codec. Keeps a request or an answer that was cut short from passing for a whole one. */
    private final class Frames extends ChannelDuplexHandler {
        private boolean active;

        /** Reactor Netty asks as it is added, when its codec is not yet replaced, and a stream would answer at once. */
        @Override
        public void read(ChannelHandlerContext context) {
            if (active) {
                context.read();
            }
        }

        @Override
        public void channelActive(ChannelHandlerContext context) {
            context.fireChannelActive();
            active = true;
            context.read();
        }

        /** The codec ends the body at the first of these events, but its length is checked only before the second. */
        @Override
        public void userEventTriggered(ChannelHandlerContext context, Object event) {
            if (event instanceof ChannelInputShutdownReadComplete) {
                context.fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
                if (method == null) {
                    var unusedReset = stream.shutdownOutput(Http3ErrorCode.H3_REQUEST_INCOMPLETE.code());
                    var unused = stream.close();
                }
            } else if (!(event instanceof ChannelInputShutdownEvent)) {
                context.fireUserEventTriggered(event);
            }
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            fail(cause);
        }

        @Override
        public void channelWritabilityChanged(ChannelHandlerContext context) {
            if (isForgotten()) {
                closeAfter(FORGOTTEN_FOR, RequestStream.this::isForgotten);
            }
            context.fireChannelWritabilityChanged();
        }

        @Override
        public void close(ChannelHandlerContext context, ChannelPromise promise) {
            if (!stream.isOutputShutdown() && (lastWrite == null || !lastWrite.isSuccess())) {
                var unused = stream.shutdownOutput(Http3ErrorCode.H3_REQUEST_CANCELLED.code());
            }
            var unused = context.close(promise);
        }
    }

    /** Above the codec. Does what the one for HTTP/1.1 does besides: it takes bare bytes, and sends no body for a HEAD. */
    private final class Messages extends ChannelDuplexHandler {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            if (message instanceof HttpRequest request) {
                method = request.method();
            }
            context.fireChannelRead(message);
        }

        @Override
        public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
            if (message instanceof HttpResponse head && head.status().equals(HttpResponseStatus.CONTINUE)) {
                var unused = context.write(message, promise);
                return;
            }
            ChannelPromise written = promise.unvoid();
            if (message instanceof LastHttpContent) {
                lastWrite = written;
                // The listener leaves a small answer to the kernel's buffer, which here is this process's memory.
                closeAfter(HttpListener.TRANSFER_TIMEOUT, () -> !written.isDone());
            }
            if (HttpMethod.HEAD.equals(method)) {
                writeWithoutBody(context, message, written);
            } else {
                var unused = context.write(
                        message instanceof ByteBuf bytes ? new DefaultHttpContent(bytes) : message, written);
            }
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            fail(cause);
        }

        private void writeWithoutBody(ChannelHandlerContext context, Object message, ChannelPromise written) {
            if (message instanceof HttpResponse head) {
                var unused =
                        context.write(new DefaultHttpResponse(head.protocolVersion(), head.status(), head.headers()));
            }
            ReferenceCountUtil.release(message);
            if (message instanceof LastHttpContent) {
                var unused = context.write(LastHttpContent.EMPTY_LAST_CONTENT, written);
            } else {
                written.setSuccess();
            }
        }
    }
}
