package io.evenkeel.transport.listen;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.util.concurrent.RateLimiter;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.OverLimitException;
import io.evenkeel.transport.access.AccessControl;
import io.evenkeel.transport.access.AccessDeniedException;
import io.evenkeel.transport.access.Caller;
import io.evenkeel.transport.access.Right;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufInputStream;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.DatagramPacket;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes reports, one to a datagram, whose first line may be {@code Bearer TOKEN}. It never answers, so a refusal shows only in the log and the metrics.
 */
public final class UdpListener implements Listener {
    private static final Logger LOG = LoggerFactory.getLogger(UdpListener.class);

    /** Twice the longest valid report. */
    static final int MAX_DATAGRAM_BYTES = 4096;

    /** Holds a burst while no process reads. The kernel caps it at {@code net.core.rmem_max}. */
    private static final int QUEUE_BYTES = 8 << 20;

    private static final String BEARER = "Bearer ";

    private final Channel channel;
    private final HostPort address;

    /** {@code receiver} must not block. */
    public UdpListener(
            Sockets sockets,
            ListenAddress listenAddress,
            AccessControl access,
            BiConsumer<Caller, InputStream> receiver,
            MeterRegistry meters) {
        ChannelFuture bound = new Bootstrap()
                .group(sockets.loops("udp", 1))
                .channelFactory(() -> sockets.datagram(listenAddress))
                .option(ChannelOption.SO_RCVBUF, QUEUE_BYTES)
                // One byte more, by which a datagram that was cut short is known.
                .option(
                        ChannelOption.RECVBUF_ALLOCATOR,
                        new FixedRecvByteBufAllocator(MAX_DATAGRAM_BYTES + 1).maxMessagesPerRead(64))
                .handler(new Reader(access, receiver, meters))
                .bind(listenAddress.socket())
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw listenAddress.failure(bound.cause());
        }
        channel = bound.channel();
        address = listenAddress.bound(((InetSocketAddress) channel.localAddress()).getPort());
    }

    @Override
    public HostPort address() {
        return address;
    }

    @Override
    public void drain(Drain drain) {
        close();
    }

    /** Every datagram that was read has reached the receiver when this returns. */
    @Override
    public void close() {
        var unused = channel.close().awaitUninterruptibly();
    }

    private static final class Reader extends SimpleChannelInboundHandler<DatagramPacket> {
        private final AccessControl access;
        private final BiConsumer<Caller, InputStream> receiver;
        private final Counter accepted;
        private final Counter refused;
        private final RateLimiter warnings = RateLimiter.create(0.1);

        Reader(AccessControl access, BiConsumer<Caller, InputStream> receiver, MeterRegistry meters) {
            this.access = access;
            this.receiver = receiver;
            accepted = meters.counter("evenkeel.udp.datagrams", "outcome", "accepted");
            refused = meters.counter("evenkeel.udp.datagrams", "outcome", "refused");
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, DatagramPacket packet) {
            try {
                if (packet.content().readableBytes() > MAX_DATAGRAM_BYTES) {
                    throw new InvalidValueException(
                            "datagram", "more than " + MAX_DATAGRAM_BYTES + " bytes", "one report in each");
                }
                Caller caller = access.admit(readAuthorization(packet.content()), null, Right.REPORT);
                receiver.accept(caller, new ByteBufInputStream(packet.content()));
                accepted.increment();
            } catch (AccessDeniedException | InvalidValueException | OverLimitException e) {
                refused.increment();
                if (warnings.tryAcquire()) {
                    LOG.warn("Refused a datagram from {}: {}", packet.sender(), e.getMessage());
                }
            }
        }

        /** Reads up to the JSON, so that no error about that can quote a token. */
        private static @Nullable String readAuthorization(ByteBuf datagram) {
            String start = datagram.toString(
                    datagram.readerIndex(), Math.min(BEARER.length(), datagram.readableBytes()), US_ASCII);
            if (!start.equalsIgnoreCase(BEARER)) {
                return null;
            }
            int line = datagram.bytesBefore((byte) '\n');
            return datagram.readCharSequence(line < 0 ? datagram.readableBytes() : line + 1, US_ASCII)
                    .toString();
        }
    }
}
