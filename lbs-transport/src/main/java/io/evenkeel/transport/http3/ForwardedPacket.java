package io.evenkeel.transport.http3;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.socket.DatagramPacket;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;

/**
 * A packet on its way between two processes, which may be of different releases: the length of its sender's address in one
 * byte, that address, its IPv6 scope in four, its port in two, and the packet.
 */
final class ForwardedPacket {
    private ForwardedPacket() {}

    static ByteBuf write(ByteBufAllocator allocator, DatagramPacket packet) {
        InetAddress sender = packet.sender().getAddress();
        ByteBuf content = packet.content();
        return allocator
                .ioBuffer()
                .writeByte(sender.getAddress().length)
                .writeBytes(sender.getAddress())
                .writeInt(sender instanceof Inet6Address scoped ? scoped.getScopeId() : 0)
                .writeShort(packet.sender().getPort())
                .writeBytes(content, content.readerIndex(), content.readableBytes());
    }

    /** The packet as the shared socket at {@code recipient} would have brought it. It retains the frame. */
    static DatagramPacket read(ByteBuf frame, InetSocketAddress recipient) throws UnknownHostException {
        byte[] address = new byte[frame.readUnsignedByte()];
        frame.readBytes(address);
        int scope = frame.readInt();
        InetAddress host =
                scope == 0 ? InetAddress.getByAddress(address) : Inet6Address.getByAddress(null, address, scope);
        InetSocketAddress sender = new InetSocketAddress(host, frame.readUnsignedShort());
        return new DatagramPacket(frame.retainedSlice(), recipient, sender);
    }
}
