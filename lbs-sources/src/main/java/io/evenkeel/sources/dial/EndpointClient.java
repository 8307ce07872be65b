package io.evenkeel.sources.dial;

import com.google.common.base.Suppliers;
import com.google.common.base.Throwables;
import com.google.common.net.InetAddresses;
import io.evenkeel.api.Durations;
import io.evenkeel.api.InvalidValueException;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslHandshakeCompletionEvent;
import io.netty.util.concurrent.Promise;
import java.net.ConnectException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import reactor.core.publisher.Mono;
import reactor.netty.http.Http11SslContextSpec;
import reactor.netty.http.Http2SslContextSpec;
import reactor.netty.resources.LoopResources;
import reactor.netty.tcp.AbstractProtocolSslContextSpec;

/**
 * Makes HTTP requests and TCP connections to endpoints, on threads of its own. Each has a new connection: one that is kept
 * would tie up a server with few threads, and race with idle timeouts, of which the commonest equals our default interval.
 * The caller bounds the time.
 *
 * <p>This is plain Netty, since Reactor Netty's client spends more on setting up a connection than a page takes to parse.
 */
public final class EndpointClient implements AutoCloseable {
    private final LoopResources loops;
    private final Supplier<Bootstrap> bootstrap;
    private final Supplier<SslContext> http1;
    private final Supplier<SslContext> http2;

    /** {@code credentials} sets whom to trust, and what to show. No thread starts until it is used. */
    public EndpointClient(String name, int threads, Consumer<SslContextBuilder> credentials) {
        loops = LoopResources.create(name, threads, true);
        bootstrap = Suppliers.memoize(() -> bootstrap(loops));
        http1 = Suppliers.memoize(() -> context(Http11SslContextSpec.forClient(), credentials));
        http2 = Suppliers.memoize(() -> context(Http2SslContextSpec.forClient(), credentials));
    }

    /** Gives the response's head, once {@code body} has had what it wants. It follows no redirect. */
    public Mono<HttpResponse> get(Destination to, String path, HttpHeaders headers, BodyReader body) {
        return Mono.defer(() -> {
            HttpRequest request = new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.GET, path);
            request.headers()
                    .set(HttpHeaderNames.HOST, name(to).orElseGet(to.address()::toString))
                    .set(HttpHeaderNames.USER_AGENT, "evenkeel")
                    .set(HttpHeaderNames.ACCEPT, "*/*")
                    // The server then closes first, and so keeps the closed connection's state in place of the worker.
                    .set(HttpHeaderNames.CONNECTION, HttpHeaderValues.CLOSE)
                    .setAll(headers);
            return call(to, (connection, outcome) -> {
                HttpExchange exchange = new HttpExchange(request, body, outcome);
                if (to.http2()) {
                    exchange.overHttp2(connection);
                } else {
                    exchange.overHttp1(connection);
                }
            });
        });
    }

    /** Connects, shakes hands if it is to use TLS, and hangs up. */
    public Mono<Void> connect(Destination to) {
        return call(to, (connection, outcome) -> outcome.trySuccess(null));
    }

    public CallQueue queue(Executor thread) {
        return new CallQueue(
                task -> loops.onClient(LoopResources.DEFAULT_NATIVE).execute(task), thread);
    }

    /** Why a call failed, as a clause that quotes nothing of what the endpoint sent. */
    public static String explain(Throwable failure, Duration timeout) {
        Throwable root = Throwables.getRootCause(failure);
        if (root instanceof TimeoutException) {
            return "it did not answer within " + Durations.format(timeout);
        }
        if (isTls(failure)) {
            // After a colon comes a dump of the bytes that were not TLS.
            return "TLS failed: "
                    + InvalidValueException.printable(
                            String.valueOf(root.getMessage()).replaceFirst("(?s): \\p{XDigit}+$", ""));
        }
        return root instanceof ConnectException
                ? "it takes no connection"
                : "it hung up, or does not speak this protocol ("
                        + root.getClass().getSimpleName() + ")";
    }

    public static boolean isTls(Throwable failure) {
        return Throwables.getCausalChain(failure).stream().anyMatch(SSLException.class::isInstance);
    }

    @Override
    public void close() {
        loops.dispose();
    }

    /** {@code use} is run once the connection is ready. An outcome closes the connection, and so does cancelling. */
    private <T> Mono<T> call(Destination to, BiConsumer<Channel, Promise<T>> use) {
        return Mono.create(caller -> {
            EventLoop loop = loops.onClient(LoopResources.DEFAULT_NATIVE).next();
            Promise<T> outcome = loop.newPromise();
            caller.onCancel(() -> outcome.cancel(false));
            ChannelFuture connecting = bootstrap
                    .get()
                    .clone(loop)
                    .handler(new Opener<>(tls(to), use, outcome))
                    .connect(
                            InetAddresses.forString(to.address().ip()),
                            to.address().port());
            var unused = connecting.addListener(connected -> {
                if (!connected.isSuccess()) {
                    outcome.tryFailure(connected.cause());
                }
            });
            var unusedToo = outcome.addListener(done -> {
                if (done.isSuccess()) {
                    caller.success(outcome.getNow());
                } else if (!done.isCancelled()) {
                    caller.error(done.cause());
                }
                // Later, since a cancellation may come before the connection has been registered. One that never is,
                // for want of file descriptors, cannot be closed.
                loop.execute(() -> {
                    if (connecting.channel().isRegistered()) {
                        var unusedClosing = connecting.channel().close();
                    }
                });
            });
        });
    }

    private Optional<SslHandler> tls(Destination to) {
        if (to.serverName().isEmpty()) {
            return Optional.empty();
        }
        SslHandler tls = (to.http2() ? http2 : http1)
                .get()
                .newHandler(
                        ByteBufAllocator.DEFAULT,
                        to.address().ip(),
                        to.address().port());
        name(to).ifPresent(name -> {
            SSLParameters parameters = tls.engine().getSSLParameters();
            parameters.setServerNames(List.of(new SNIHostName(name)));
            tls.engine().setSSLParameters(parameters);
        });
        return Optional.of(tls);
    }

    private static Bootstrap bootstrap(LoopResources loops) {
        EventLoopGroup threads = loops.onClient(LoopResources.DEFAULT_NATIVE);
        return new Bootstrap()
                .channelFactory(() -> loops.onChannel(SocketChannel.class, threads))
                .disableResolver()
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 0);
    }

    private static SslContext context(AbstractProtocolSslContextSpec<?> spec, Consumer<SslContextBuilder> credentials) {
        try {
            return spec.configure(credentials.andThen(tls -> tls.endpointIdentificationAlgorithm("HTTPS")))
                    .sslContext();
        } catch (SSLException e) {
            throw new IllegalStateException("this JVM has no TLS", e);
        }
    }

    /** What to ask the server for, which is never an address. */
    private static Optional<String> name(Destination to) {
        return to.serverName().filter(name -> !InetAddresses.isInetAddress(name));
    }

    /** Hands a connection over when it is ready for use, and until then takes its failures. */
    private static final class Opener<T> extends ChannelInboundHandlerAdapter {
        private final Optional<SslHandler> tls;
        private final BiConsumer<Channel, Promise<T>> use;
        private final Promise<T> outcome;

        Opener(Optional<SslHandler> tls, BiConsumer<Channel, Promise<T>> use, Promise<T> outcome) {
            this.tls = tls;
            this.use = use;
            this.outcome = outcome;
        }

        @Override
        public void channelActive(ChannelHandlerContext context) {
            if (tls.isPresent()) {
                context.pipeline().addFirst(tls.get());
            } else {
                use.accept(context.channel(), outcome);
            }
        }

        @Override
        public void userEventTriggered(ChannelHandlerContext context, Object event) {
            if (event instanceof SslHandshakeCompletionEvent handshake) {
                if (handshake.isSuccess()) {
                    use.accept(context.channel(), outcome);
                } else {
                    outcome.tryFailure(handshake.cause());
                }
            }
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            outcome.tryFailure(cause);
        }
    }
}
