package io.evenkeel.lab.proof;

import io.evenkeel.api.HostPort;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoop;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Calls one Envoy. It opens a connection whenever none is idle, so no request waits for another. Used on the event loop. */
final class Caller {
    private final Bootstrap dialer;
    private final Deque<Connection> idle = new ArrayDeque<>();

    Caller(HostPort envoy, EventLoop loop) {
        dialer = new Bootstrap().group(loop).channel(NioSocketChannel.class).remoteAddress(envoy.host(), envoy.port());
    }

    /** Tells {@code outcome}, once, whether the request was served. */
    void call(HttpRequest request, Consumer<Boolean> outcome) {
        (idle.isEmpty() ? new Connection() : idle.pop()).send(request, outcome);
    }

    private final class Connection extends SimpleChannelInboundHandler<FullHttpResponse> {
        private final ChannelFuture connected;
        private @Nullable Consumer<Boolean> waiting;

        Connection() {
            connected = dialer.handler(new ChannelInitializer<>() {
                        @Override
                        protected void initChannel(Channel channel) {
                            channel.pipeline()
                                    .addLast(new HttpClientCodec(), new HttpObjectAggregator(4096), Connection.this);
                        }
                    })
                    .connect();
        }

        void send(HttpRequest request, Consumer<Boolean> outcome) {
            waiting = outcome;
            var unused = connected.addListener(attempt -> {
                if (attempt.isSuccess()) {
                    var unusedWrite = connected.channel().writeAndFlush(request);
                } else {
                    end(false);
                }
            });
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, FullHttpResponse response) {
            end(response.status().equals(HttpResponseStatus.OK));
            idle.push(this);
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            idle.remove(this);
            end(false);
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            var unused = context.close();
        }

        private void end(boolean served) {
            if (waiting != null) {
                waiting.accept(served);
                waiting = null;
            }
        }
    }
}
