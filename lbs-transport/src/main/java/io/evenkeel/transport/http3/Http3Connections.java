package io.evenkeel.transport.http3;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.util.concurrent.RateLimiter;
import io.evenkeel.api.memory.MemoryBudget;
import io.evenkeel.api.memory.MemoryCosts;
import io.evenkeel.transport.access.AccessControl;
import io.evenkeel.transport.listen.HttpListener;
import io.evenkeel.transport.listen.InFlight;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.handler.codec.quic.QuicChannel;
import io.netty.handler.codec.quic.QuicStreamChannel;
import io.netty.handler.codec.quic.QuicTransportError;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.netty.http.server.HttpServerConfig;

/** Admits connections and their requests within the process's limits, and keeps them for the drain. */
final class Http3Connections extends ChannelInitializer<QuicChannel> {
    private static final Logger LOG = LoggerFactory.getLogger(Http3Connections.class);

    /** How far a client may send ahead of what has been read. */
    static final int WINDOW_BYTES = 256 << 10;

    private final HttpServerConfig http;
    private final MemoryBudget memory;
    private final long limit;
    private final Counter refused;
    private final RateLimiter warnings = RateLimiter.create(0.1);
    private final Set<Http3Connection> open = ConcurrentHashMap.newKeySet();
    private final InFlight connections = new InFlight();
    private final InFlight requests = new InFlight();
    private boolean leaving;
    private boolean refusing;

    /** {@code memory} is the clients' share of the heap. */
    Http3Connections(HttpListener overTcp, MemoryBudget memory, MeterRegistry meters) {
        this.http = overTcp.handling().maxKeepAliveRequests(1).configuration();
        this.memory = memory;
        // Windows are held outside the heap. Counting them in its share would let them shut out the clients of TCP.
        this.limit = memory.limit() / WINDOW_BYTES;
        this.refused = meters.counter("evenkeel.http3.connections.refused");
        meters.gauge("evenkeel.http3.connections", open, Set::size);
    }

    /** From now on, a connection is asked to leave as soon as it has come. */
    void askToLeave() {
        leaving = true;
        open.forEach(Http3Connection::askToLeave);
    }

    /** Takes no more connections or requests. */
    void refuseMore() {
        refusing = true;
        open.forEach(Http3Connection::refuseMore);
    }

    /** Refusing its requests would not do: a caller shows its renewed certificate only on a new connection. */
    void closeLapsed(AccessControl access) {
        open.stream()
                .filter(connection -> access.hasLapsed(connection.session()))
                .forEach(Http3Connection::close);
    }

    void closeAll() {
        open.forEach(Http3Connection::close);
    }

    /** For another thread. */
    void awaitNoConnection(Duration timeout) throws InterruptedException {
        connections.awaitNone(timeout);
    }

    /** For another thread. */
    void awaitNoRequest(Duration timeout) throws InterruptedException {
        requests.awaitNone(timeout);
    }

    @Override
    protected void initChannel(QuicChannel channel) {
        if (refusing) {
            refuse(channel, "this server is shutting down");
        } else if (!isBelowLimit() || !reserve(channel, MemoryCosts.CONNECTION)) {
            refused.increment();
            refuse(channel, "this server has too many connections");
        } else {
            Http3Connection connection = new Http3Connection(channel, this::serve);
            open.add(connection);
            var unused = channel.closeFuture().addListener(closed -> open.remove(connection));
            connections.began(channel, channel);
            if (leaving) {
                connection.askToLeave();
            }
        }
    }

    private boolean serve(QuicStreamChannel stream) {
        // Its handlers are those of a whole connection over TCP.
        if (!reserve(stream, MemoryCosts.CONNECTION)) {
            return false;
        }
        requests.began(stream, stream);
        stream.attr(HttpListener.TLS_SESSION)
                .set(Objects.requireNonNull(stream.parent().sslEngine()).getSession());
        stream.attr(HttpListener.REMOTE_ADDRESS).set(stream.parent().remoteSocketAddress());
        RequestStream.serve(stream, http);
        return true;
    }

    private boolean isBelowLimit() {
        if (open.size() >= limit && warnings.tryAcquire()) {
            LOG.warn("--http3 refuses connections: it has its limit of {}; add processes, or raise -Xmx", limit);
        }
        return open.size() < limit;
    }

    /** Until the channel closes. */
    private boolean reserve(Channel channel, long bytes) {
        boolean taken = memory.tryTake(bytes);
        if (taken) {
            var unused = channel.closeFuture().addListener(closed -> memory.give(bytes));
        }
        return taken;
    }

    /** Once the first packet has been read, since the keys for an answer come from it. */
    private static void refuse(QuicChannel channel, String reason) {
        channel.eventLoop().execute(() -> {
            var unused = channel.close(
                    false, (int) QuicTransportError.CONNECTION_REFUSED.code(), Unpooled.copiedBuffer(reason, UTF_8));
        });
    }
}
