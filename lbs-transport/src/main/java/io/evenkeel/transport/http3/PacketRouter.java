package io.evenkeel.transport.http3;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.DatagramPacket;
import io.netty.handler.codec.quic.QuicException;
import io.netty.handler.codec.quic.QuicHeaderParser;
import io.netty.handler.codec.quic.QuicPacketType;
import java.util.function.BiPredicate;

/** Gives each packet from the socket to the process that holds its connection, or drops it. New connections stay here. */
final class PacketRouter extends SimpleChannelInboundHandler<DatagramPacket> {
    /** Clients pad to this, so that an answer to a forged address is smaller than its cause (RFC 9000, 14.1). */
    private static final int MIN_INITIAL_BYTES = 1200;

    private final QuicHeaderParser parser = new QuicHeaderParser(ConnectionIds.LENGTH);
    private final int self;
    private final BiPredicate<Integer, DatagramPacket> others;
    private final Counter forwarded;
    private final Counter dropped;

    /** {@code others} copies a packet to the process of that number, and returns whether it could. */
    PacketRouter(int self, BiPredicate<Integer, DatagramPacket> others, MeterRegistry meters) {
        this.self = self;
        this.others = others;
        forwarded = meters.counter("evenkeel.http3.packets", "outcome", "forwarded");
        dropped = meters.counter("evenkeel.http3.packets", "outcome", "dropped");
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, DatagramPacket packet) throws Exception {
        try {
            parser.parse(
                    packet.sender(),
                    packet.recipient(),
                    packet.content(),
                    (sender, recipient, bytes, type, version, sourceId, id, token) ->
                            route(context, packet, type == QuicPacketType.INITIAL, id, token));
        } catch (QuicException notQuic) {
            dropped.increment();
        }
    }

    private void route(
            ChannelHandlerContext context, DatagramPacket packet, boolean initial, ByteBuf id, ByteBuf token) {
        if (initial && packet.content().readableBytes() < MIN_INITIAL_BYTES) {
            dropped.increment();
        } else if (initial && !token.isReadable()) {
            // The client chose this ID. Its answer, a Retry, must not pile up behind a full socket.
            if (context.channel().isWritable()) {
                context.fireChannelRead(packet.retain());
            } else {
                dropped.increment();
            }
        } else if (id.readableBytes() != ConnectionIds.LENGTH) {
            dropped.increment();
        } else if (ConnectionIds.issuerOf(id) == self) {
            context.fireChannelRead(packet.retain());
        } else {
            (others.test(ConnectionIds.issuerOf(id), packet) ? forwarded : dropped).increment();
        }
    }
}
