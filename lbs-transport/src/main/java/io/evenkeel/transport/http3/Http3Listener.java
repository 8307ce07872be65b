package io.evenkeel.transport.http3;

import com.google.common.base.Stopwatch;
import com.google.common.base.Throwables;
import com.google.common.base.Ticker;
import io.evenkeel.api.HostPort;
import io.evenkeel.transport.access.AccessControl;
import io.evenkeel.transport.listen.HttpListener;
import io.evenkeel.transport.listen.ListenAddress;
import io.evenkeel.transport.listen.Listener;
import io.evenkeel.transport.listen.Sockets;
import io.evenkeel.transport.process.Failure;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.socket.DatagramChannel;
import io.netty.handler.codec.http3.Http3;
import io.netty.handler.codec.quic.Quic;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Serves what an {@link HttpListener} does over QUIC, on the UDP port of the same number. */
public final class Http3Listener implements Listener {
    private static final int MAX_REQUESTS_PER_CONNECTION = 100;
    private static final int MAX_PACKET_BYTES = 1500;

    /** Holds a burst of handshakes. The kernel caps it at {@code net.core.rmem_max}. */
    private static final int QUEUE_BYTES = 8 << 20;

    private static final Duration RETRY_CHECK = Duration.ofMillis(50);

    /** No kernel sends the end of an answer again once this process has gone. */
    private static final Duration LINGER = Duration.ofSeconds(1);

    private final RetryTokens tokens = new RetryTokens(Ticker.systemTicker());
    private final HostPort address;
    private final EventLoop loop;
    private final DatagramChannel socket;
    private final Http3Connections connections;
    private final ForwardingLinks links;
    private final Future<?> certificateChecks;
    private boolean replaced;

    /**
     * @param listenAddress from {@link #addressBeside}
     * @param takeover the path of that flag, beside which the processes that share the socket find each other
     */
    public Http3Listener(
            Sockets sockets,
            ListenAddress listenAddress,
            AccessControl access,
            HttpListener overTcp,
            @Nullable Path takeover,
            MeterRegistry meters) {
        address = overTcp.address();
        ConnectionIds ids = new ConnectionIds();
        connections = new Http3Connections(overTcp, sockets.memory().clients(), meters);
        loop = sockets.loops("http3", 1).next();
        socket = sockets.datagram(listenAddress);
        links = new ForwardingLinks(socket, loop, listenAddress.toString(), ids.process(), this::readUnlessForwardedTo);
        socket.pipeline().addLast(new PacketRouter(ids.process(), links::forward, meters));
        bind(listenAddress, codec(ids, new QuicTls(access)));
        if (takeover != null) {
            links.open(takeover);
        }
        certificateChecks = loop.scheduleWithFixedDelay(() -> connections.closeLapsed(access), 1, 1, TimeUnit.SECONDS);
        overTcp.advertise("h3=\":" + address.port() + "\"; ma=3600");
    }

    /** Throws a {@link Failure} if HTTP/3 cannot be served there. {@code reports} is the address of {@code --udp}. */
    public static ListenAddress addressBeside(
            ListenAddress http, AccessControl access, @Nullable ListenAddress reports) {
        if (!access.encrypts()) {
            throw new Failure("--http3 needs TLS; add --tls-cert and --tls-key");
        }
        if (reports != null && overlap(http.socket(), reports.socket())) {
            throw new Failure(
                    "--http3 needs the UDP port of " + http + ", which " + reports + " takes; give --udp another port");
        }
        if (!Quic.isAvailable()) {
            throw new Failure("--http3 needs QUIC's native library, which is shipped for Linux with glibc on x86-64 and"
                    + " ARM64, and cannot be loaded here ("
                    + Throwables.getRootCause(Quic.unavailabilityCause()).getMessage() + "); leave the flag out");
        }
        return new ListenAddress("--http3", http.address(), http.socket());
    }

    @Override
    public HostPort address() {
        return address;
    }

    /** The socket stays open to the end, because answers leave through it. */
    @Override
    public void drain(Drain drain) throws InterruptedException {
        if (drain.succeeded()) {
            onLoop(() -> {
                replaced = true;
                readUnlessForwardedTo();
                connections.askToLeave();
            });
            Stopwatch drained = Stopwatch.createStarted();
            // A client that was sent a Retry comes back to this process, however many of its packets are lost on the
            // way.
            while (tokens.isAnyAwaited() && drained.elapsed().compareTo(drain.period()) < 0) {
                Thread.sleep(RETRY_CHECK.toMillis());
            }
            // The last to come back may not have its connection yet.
            onLoop(() -> {});
            connections.awaitNoConnection(drain.period().minus(drained.elapsed()));
        }
        onLoop(connections::refuseMore);
        connections.awaitNoRequest(GRACE);
        connections.awaitNoConnection(LINGER);
        close();
    }

    @Override
    public void close() {
        certificateChecks.cancel(false);
        onLoop(connections::closeAll);
        links.close();
        var unused = socket.close().awaitUninterruptibly();
    }

    /**
     * Once this process is replaced, a newer one reads the socket and forwards what is this one's. If that has died, or serves
     * no HTTP/3, this one must read for itself.
     */
    private void readUnlessForwardedTo() {
        if (replaced) {
            socket.config().setAutoRead(!links.hasNewerProcess());
        }
    }

    private ChannelHandler codec(ConnectionIds ids, QuicTls tls) {
        return Http3.newQuicServerCodecBuilder()
                .sslEngineProvider(tls::newEngine)
                .tokenHandler(tokens)
                .connectionIdAddressGenerator(ids)
                .localConnectionIdLength(ConnectionIds.LENGTH)
                .maxIdleTimeout(HttpListener.IDLE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                .maxRecvUdpPayloadSize(MAX_PACKET_BYTES)
                .initialMaxStreamsBidirectional(MAX_REQUESTS_PER_CONNECTION)
                .initialMaxData(Http3Connections.WINDOW_BYTES)
                // Half, so that an upload that waits for its handler leaves room for other requests.
                .initialMaxStreamDataBidirectionalRemote(Http3Connections.WINDOW_BYTES / 2)
                .handler(connections)
                .build();
    }

    private void bind(ListenAddress listenAddress, ChannelHandler codec) {
        ChannelFuture bound = new Bootstrap()
                .group(loop)
                .channelFactory(() -> socket)
                .option(ChannelOption.SO_RCVBUF, QUEUE_BYTES)
                .option(
                        ChannelOption.RECVBUF_ALLOCATOR,
                        new FixedRecvByteBufAllocator(MAX_PACKET_BYTES).maxMessagesPerRead(64))
                .handler(codec)
                .bind(listenAddress.socket().getAddress(), address.port())
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw listenAddress.failure(bound.cause());
        }
    }

    private void onLoop(Runnable task) {
        var unused = loop.submit(task).syncUninterruptibly();
    }

    private static boolean overlap(InetSocketAddress one, InetSocketAddress other) {
        return one.getPort() != 0
                && one.getPort() == other.getPort()
                && (one.equals(other)
                        || one.getAddress().isAnyLocalAddress()
                        || other.getAddress().isAnyLocalAddress());
    }
}
