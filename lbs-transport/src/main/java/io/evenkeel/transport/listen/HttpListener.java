package io.evenkeel.transport.listen;

import com.google.protobuf.ByteString;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.memory.Reservation;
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
import io.netty.channel.socket.ChannelOutputShutdownException;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.AttributeKey;
import java.io.IOException;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.ChannelBindException;
import reactor.netty.Connection;
import reactor.netty.DisposableServer;
import reactor.netty.channel.AbortedException;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;
import reactor.netty.resources.LoopResources;

/** Serves a {@link Router} on one address. A request is matched and its caller checked before its body is read. */
public final class HttpListener implements Listener {
    private static final Logger LOG = LoggerFactory.getLogger(HttpListener.class);

    /** Who calls on a channel that is encrypted from outside its pipeline. */
    public static final AttributeKey<SSLSession> TLS_SESSION = AttributeKey.valueOf(HttpListener.class, "session");

    /** Where the caller is, on a channel whose own address does not say. */
    public static final AttributeKey<SocketAddress> REMOTE_ADDRESS =
            AttributeKey.valueOf(HttpListener.class, "address");

    /**
     * For a body to arrive, and for an answer to be read. Each holds memory that others may need. The property is for the test
     * that keeps a body open while processes start.
     */
    public static final Duration TRANSFER_TIMEOUT = Duration.ofSeconds(Long.getLong("evenkeel.transferSeconds", 60));

    /** Leaves in one write with its head, into the socket's own buffer. */
    private static final int SMALL_ANSWER_BYTES = 32 << 10;

    public static final Duration IDLE_TIMEOUT = Duration.ofMinutes(5);

    private final Sockets sockets;
    private final ListenAddress listenAddress;
    private final InFlight connections = new InFlight();
    private final InFlight requests = new InFlight();
    private final Router router;
    private final AccessControl accessControl;
    private final BodyHandler bodyHandler;
    private final Executor handlers;
    private final OriginCheck originCheck;
    private final DisposableServer server;
    private final HostPort address;
    private volatile boolean draining;
    private volatile @Nullable String alternative;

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
        HttpServer builder = handling().runOn(new OwnLoops()).bindAddress(listenAddress::socket);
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

    /** This listener's routes, rights and limits without its socket, for another transport to serve as well. */
    public HttpServer handling() {
        return HttpServer.create().idleTimeout(IDLE_TIMEOUT).handle(this::serve);
    }

    /** From now on, answers carry this {@code Alt-Svc} header. */
    public void advertise(String altSvc) {
        alternative = altSvc;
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

    private Mono<Void> serve(HttpServerRequest request, HttpServerResponse response) {
        Reservation memory = Reservation.in(sockets.memory().requests());
        return Mono.defer(() -> answer(request, response, memory))
                // The caller has left, which is no failure of the server's.
                .onErrorReturn(AbortedException.class, ApiResponse.error(400, "the body was broken off"))
                .onErrorResume(RuntimeException.class, e -> Mono.just(Router.refusal(e)))
                .doOnNext(answer -> memory.settleAt(answer.body().size()))
                .flatMap(answer -> send(answer, response))
                .doFirst(() -> requests.began(request))
                .doFinally(signal -> {
                    memory.close();
                    requests.ended(request);
                });
    }

    private Mono<ApiResponse> answer(HttpServerRequest request, HttpServerResponse response, Reservation memory) {
        Router.Match match = router.match(request.method().name(), request.uri());
        Right right = match.route().right();
        if (right == null) {
            // Probes never block, and must not queue behind requests that do.
            return Mono.just(match.run(Caller.ANONYMOUS, ByteString.EMPTY));
        }
        originCheck.require(request.method(), request.requestHeaders());
        Caller caller = accessControl.admit(
                request.requestHeaders().get(HttpHeaderNames.AUTHORIZATION), session(request), right);
        String encoding = request.requestHeaders().get(HttpHeaderNames.CONTENT_ENCODING, "identity");
        if (!encoding.equalsIgnoreCase("identity")) {
            throw new HttpError(415, "the body is compressed (Content-Encoding); send it as it is");
        }
        long declared = Long.parseLong(request.requestHeaders().get(HttpHeaderNames.CONTENT_LENGTH, "0"));
        RequestBody body = new RequestBody(match.route().maxBody(), declared, memory);
        Executor threads = Objects.requireNonNullElse(match.route().threads(), handlers);
        BodyHandler.BodyReader reader = (chunks, handler) -> read(chunks, body)
                .then(Mono.defer(() -> run(() -> memory.during(() -> handler.apply(body.take())), threads)))
                .doFinally(signal -> body.take());
        return bodyHandler.take(new BodyHandler.PendingRequest(request, response, match, caller, memory, reader));
    }

    private static Mono<Void> read(Flux<ByteBuf> chunks, RequestBody body) {
        body.reserveDeclared();
        return chunks.doOnNext(body::add)
                .then()
                .timeout(
                        TRANSFER_TIMEOUT,
                        Mono.error(() -> new HttpError(408, "the body did not arrive within a minute")));
    }

    private Mono<ApiResponse> run(Supplier<ApiResponse> handler, Executor threads) {
        try {
            return Mono.fromFuture(CompletableFuture.supplyAsync(handler, threads));
        } catch (RejectedExecutionException e) {
            String reason = draining
                    ? "this server is shutting down; ask another, or try again shortly"
                    : "this server has too many such requests waiting; try again shortly";
            return Mono.just(ApiResponse.error(503, reason).withHeader("Retry-After", "1"));
        }
    }

    private Mono<Void> send(ApiResponse answer, HttpServerResponse response) {
        if (!response.hasSentHeaders()) {
            response.status(answer.status()).header("X-Content-Type-Options", "nosniff");
            answer.headers().forEach(response::header);
            Optional.ofNullable(alternative).ifPresent(altSvc -> response.header("Alt-Svc", altSvc));
            response.withConnection(connection -> {
                if (draining || connection.channel().hasAttr(Sockets.SPARE)) {
                    response.keepAlive(false);
                }
            });
        }
        if (answer.body().size() <= SMALL_ANSWER_BYTES) {
            return response.send(Mono.just(Unpooled.wrappedBuffer(answer.body().asReadOnlyByteBuffer())))
                    .then();
        }
        // Only a Flux is paced by the socket, and completes when it has been written.
        Mono<Void> sent = response.header(
                        HttpHeaderNames.CONTENT_LENGTH,
                        Integer.toString(answer.body().size()))
                .send(Flux.fromIterable(answer.body().asReadOnlyByteBufferList())
                        .map(Unpooled::wrappedBuffer))
                .then()
                // A caller over HTTP/3 has cancelled, which is no failure of the server's.
                .onErrorResume(
                        ChannelOutputShutdownException.class,
                        cancelled -> Mono.fromRunnable(() -> response.withConnection(HttpListener::hangUp)));
        return sent.timeout(TRANSFER_TIMEOUT, Mono.fromRunnable(() -> response.withConnection(HttpListener::abandon)));
    }

    private static void abandon(Connection connection) {
        Channel channel = connection.channel();
        LOG.warn(
                "Closing the connection of {}: it has not read its answer within a minute",
                channel.hasAttr(REMOTE_ADDRESS) ? channel.attr(REMOTE_ADDRESS).get() : channel.remoteAddress());
        hangUp(connection);
    }

    private static void hangUp(Connection connection) {
        var unused = connection.channel().close();
    }

    private static @Nullable SSLSession session(HttpServerRequest request) {
        AtomicReference<SSLSession> session = new AtomicReference<>();
        request.withConnection(connection -> {
            SslHandler tls = connection.channel().pipeline().get(SslHandler.class);
            session.set(
                    tls == null
                            ? connection.channel().attr(TLS_SESSION).get()
                            : tls.engine().getSession());
        });
        return session.get();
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
}
