package io.evenkeel.transport.listen;

import com.google.protobuf.ByteString;
import io.evenkeel.api.HostPort;
import io.evenkeel.transport.access.AccessControl;
import io.evenkeel.transport.access.Caller;
import io.evenkeel.transport.access.Right;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.http.HttpError;
import io.evenkeel.transport.http.Router;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.ChannelBindException;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;
import reactor.netty.resources.LoopResources;

/** Serves a {@link Router} on one address. A request is matched and its caller checked before its body is read. */
public final class HttpListener implements Listener {
    /** Of all the bodies that are being read or handled. On a small heap, the refusal must come before memory ends. */
    static final int MAX_BUFFERED_BYTES =
            (int) Math.min(512 << 20, Runtime.getRuntime().maxMemory() / 3);

    private static final Duration BODY_TIMEOUT = Duration.ofMinutes(1);
    private static final Duration IDLE_TIMEOUT = Duration.ofMinutes(5);

    private final Sockets sockets;
    private final ListenAddress listenAddress;
    private final InFlight connections = new InFlight();
    private final InFlight requests = new InFlight();
    private final Router router;
    private final AccessControl accessControl;
    private final BodyHandler bodyHandler;
    private final Executor handlers;
    private final OriginCheck originCheck;
    private final Semaphore bufferRoom = new Semaphore(MAX_BUFFERED_BYTES);
    private final DisposableServer server;
    private final HostPort address;
    private volatile boolean draining;

    /** {@code handlers} runs routes, which may block. When it refuses one, the caller gets 503. */
    public HttpListener(
            Sockets sockets,
            ListenAddress listenAddress,
            AccessControl accessControl,
            Router router,
            BodyHandler bodyHandler,
            Executor handlers) {
        this.sockets = sockets;
        this.listenAddress = listenAddress;
        this.router = router;
        this.bodyHandler = bodyHandler;
        this.accessControl = accessControl;
        this.handlers = handlers;
        this.originCheck = new OriginCheck(listenAddress, accessControl);
        HttpServer builder = HttpServer.create()
                .runOn(new OwnLoops())
                .bindAddress(listenAddress::socket)
                .idleTimeout(IDLE_TIMEOUT)
                .handle((request, response) -> Mono.defer(() -> answer(request, response))
                        .onErrorResume(RuntimeException.class, e -> Mono.just(Router.refusal(e)))
                        .flatMap(answer -> send(answer, response))
                        .doFirst(() -> requests.began(request))
                        .doFinally(signal -> requests.ended(request)));
        try {
            Optional<SslContext> tls = accessControl.tls(ApplicationProtocolConfig.DISABLED);
            if (tls.isPresent()) {
                builder = builder.secure(spec -> spec.sslContext(tls.get()));
            }
            server = builder.bindNow();
        } catch (ChannelBindException e) {
            // Reactor Netty leaves the cause out when the port is taken.
            throw listenAddress.failure(e.getCause() == null ? new IOException("in use", null) : e);
        }
        address = listenAddress.bound(server.port());
    }

    @Override
    public HostPort address() {
        return address;
    }

    /**
     * Each answer closes its connection. Closing an idle one would race with its next request, so with a successor to
     * take the work those are left open for the period.
     */
    @Override
    public void drain(Drain drain) throws InterruptedException {
        draining = true;
        sockets.close(listenAddress);
        if (drain.succeeded()) {
            connections.awaitNone(drain.period());
        }
        requests.awaitNone(GRACE);
    }

    @Override
    public void close() {
        server.disposeNow();
    }

    private Mono<ApiResponse> answer(HttpServerRequest request, HttpServerResponse response) {
        Router.Match match = router.match(request.method().name(), request.uri());
        Right right = match.route().right();
        if (right == null) {
            // Probes never block, and must not queue behind requests that do.
            return Mono.just(match.run(Caller.ANONYMOUS, ByteString.EMPTY));
        }
        originCheck.require(request.requestHeaders());
        Caller caller = accessControl.admit(
                request.requestHeaders().get(HttpHeaderNames.AUTHORIZATION), session(request), right);
        String encoding = request.requestHeaders().get(HttpHeaderNames.CONTENT_ENCODING, "identity");
        if (!encoding.equalsIgnoreCase("identity")) {
            throw new HttpError(415, "the body is compressed (Content-Encoding); send it as it is");
        }
        Body body = new Body(match.route().maxBody());
        body.expect(Long.parseLong(request.requestHeaders().get(HttpHeaderNames.CONTENT_LENGTH, "0")));
        return bodyHandler.take(new BodyHandler.PendingRequest(
                request, response, match, caller, (chunks, handler) -> read(chunks, body, handler)));
    }

    private Mono<ApiResponse> read(Flux<ByteBuf> chunks, Body body, Function<ByteString, ApiResponse> handler) {
        return chunks.doOnNext(body::add)
                .then()
                .timeout(BODY_TIMEOUT, Mono.error(() -> new HttpError(408, "the body did not arrive within a minute")))
                .then(Mono.defer(() -> run(handler, body.bytes)))
                .doFinally(signal -> body.release());
    }

    private Mono<ApiResponse> run(Function<ByteString, ApiResponse> handler, ByteString body) {
        try {
            return Mono.fromFuture(CompletableFuture.supplyAsync(() -> handler.apply(body), handlers));
        } catch (RejectedExecutionException e) {
            throw busy();
        }
    }

    private Mono<Void> send(ApiResponse answer, HttpServerResponse response) {
        if (!response.hasSentHeaders()) {
            response.status(answer.status()).header("X-Content-Type-Options", "nosniff");
            answer.headers().forEach(response::header);
            if (draining) {
                response.keepAlive(false);
            }
        }
        return response.send(Mono.just(Unpooled.wrappedBuffer(answer.body().asReadOnlyByteBuffer())))
                .then();
    }

    private static @Nullable SSLSession session(HttpServerRequest request) {
        AtomicReference<SSLSession> session = new AtomicReference<>();
        request.withConnection(connection -> Optional.ofNullable(
                        connection.channel().pipeline().get(SslHandler.class))
                .ifPresent(tls -> session.set(tls.engine().getSession())));
        return session.get();
    }

    private static HttpError busy() {
        return new HttpError(503, "this server has too many requests under way for its memory; try again shortly");
    }

    /** Has Reactor Netty serve on the process's own socket and threads. */
    private final class OwnLoops implements LoopResources {
        @Override
        public EventLoopGroup onServer(boolean useNative) {
            return httpLoop;
        }

        @Override
        public EventLoopGroup onServerSelect(boolean useNative) {
            return sockets.acceptor();
        }

        @Override
        public <C extends Channel> C onChannel(Class<C> type, EventLoopGroup group) {
            return type.cast(sockets.stream(listenAddress, connection -> {
                connections.began(connection, connection);
                accessControl.follow(connection);
            }));
        }

        /** Its own, so that probes are answered while every other connection is being pushed to. */
        private final EventLoopGroup httpLoop = sockets.loops("http-io", 2);
    }

    /** One request's body, within its route's limit and the listener's. */
    private final class Body {
        private final int limit;
        private ByteString bytes = ByteString.EMPTY;
        private boolean released;

        Body(int limit) {
            this.limit = limit;
        }

        void expect(long size) {
            if (size > limit) {
                throw new HttpError(
                        413, "body: got " + size + " bytes or more, expected at most " + limit + "; send it in parts");
            }
        }

        synchronized void add(ByteBuf chunk) {
            expect((long) bytes.size() + chunk.readableBytes());
            if (released || !bufferRoom.tryAcquire(chunk.readableBytes())) {
                throw busy();
            }
            bytes = bytes.concat(ByteString.copyFrom(chunk.nioBuffer()));
        }

        synchronized void release() {
            released = true;
            bufferRoom.release(bytes.size());
        }
    }
}
