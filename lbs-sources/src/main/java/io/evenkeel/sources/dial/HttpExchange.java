package io.evenkeel.sources.dial;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.PrematureChannelClosureException;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpContentDecompressor;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpStatusClass;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.codec.http2.Http2FrameCodecBuilder;
import io.netty.handler.codec.http2.Http2MultiplexHandler;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.codec.http2.Http2StreamChannelBootstrap;
import io.netty.handler.codec.http2.Http2StreamFrameToHttpObjectCodec;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import org.jspecify.annotations.Nullable;

/**
 * One request and its response, on a connection that carries nothing else. Netty's defaults bound the head: 4 KiB for the status
 * line, and 8 KiB for headers. Only the connection's thread uses it.
 */
final class HttpExchange extends SimpleChannelInboundHandler<HttpObject> {
    private final HttpRequest request;
    private final BodyReader body;
    private final Promise<HttpResponse> outcome;
    private @Nullable HttpResponse head;

    /** {@code outcome} is given the head, once as much of the body as is wanted has come. */
    HttpExchange(HttpRequest request, BodyReader body, Promise<HttpResponse> outcome) {
        this.request = request;
        this.body = body;
        this.outcome = outcome;
    }

    void overHttp1(Channel connection) {
        connection.pipeline().addLast(new HttpClientCodec(new HttpDecoderConfig(), false, false));
        send(connection);
    }

    void overHttp2(Channel connection) {
        connection
                .pipeline()
                .addLast(
                        Http2FrameCodecBuilder.forClient()
                                .initialSettings(Http2Settings.defaultSettings().pushEnabled(false))
                                .build(),
                        new Http2MultiplexHandler(new ChannelInboundHandlerAdapter()),
                        new ChannelInboundHandlerAdapter() {
                            @Override
                            public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
                                outcome.tryFailure(cause);
                            }
                        });
        var unused = new Http2StreamChannelBootstrap(connection)
                .handler(new Http2StreamFrameToHttpObjectCodec(false))
                .open()
                .addListener((Future<? super Channel> stream) -> {
                    if (stream.getNow() instanceof Channel opened) {
                        send(opened);
                    } else {
                        outcome.tryFailure(stream.cause());
                    }
                });
    }

    private void send(Channel channel) {
        // With no limit on a buffer, it passes each 64 KiB on as it is unpacked.
        channel.pipeline().addLast(new HttpContentDecompressor(0), this);
        var unused = channel.writeAndFlush(request).addListener(ChannelFutureListener.FIRE_EXCEPTION_ON_FAILURE);
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, HttpObject message) throws Exception {
        if (message.decoderResult().isFailure()) {
            outcome.tryFailure(message.decoderResult().cause());
        }
        if (outcome.isDone()) {
            return;
        }
        // An interim response, such as 103, comes before the real one.
        if (message instanceof HttpResponse response
                && response.status().codeClass() != HttpStatusClass.INFORMATIONAL) {
            if (!body.begin(response)) {
                outcome.trySuccess(response);
                return;
            }
            head = response;
        }
        if (head != null && message instanceof HttpContent part) {
            body.read(part.content());
            if (part instanceof LastHttpContent) {
                outcome.trySuccess(head);
            }
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        if (!outcome.isDone()) {
            outcome.tryFailure(new PrematureChannelClosureException());
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        outcome.tryFailure(cause);
    }
}
