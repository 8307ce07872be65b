package io.evenkeel.transport.http3;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.net.InetAddresses;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.channel.socket.DatagramPacket;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class PacketRouterTest {
    private static final InetSocketAddress SERVER = new InetSocketAddress(InetAddress.getLoopbackAddress(), 443);
    private static final InetSocketAddress CLIENT = new InetSocketAddress("127.0.0.2", 60_000);

    private enum Fate {
        KEPT,
        FORWARDED,
        DROPPED
    }

    private final ConnectionIds self = new ConnectionIds();
    private final ConnectionIds draining = new ConnectionIds();
    private final ConnectionIds gone = new ConnectionIds();
    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final EmbeddedChannel socket = new EmbeddedChannel(
            new PacketRouter(self.process(), (process, packet) -> process == draining.process(), meters));

    @Test
    void aPacketGoesToTheProcessThatIssuedItsId() {
        assertThat(fateOf(shortHeader(self))).isEqualTo(Fate.KEPT);
        assertThat(fateOf(shortHeader(draining))).isEqualTo(Fate.FORWARDED);
        assertThat(fateOf(shortHeader(gone))).isEqualTo(Fate.DROPPED);
    }

    @Test
    void aNewConnectionStaysHereAndTheAnswerToARetryGoesBackToItsSender() {
        assertThat(fateOf(initial(draining, 0, 1200))).isEqualTo(Fate.KEPT);
        assertThat(fateOf(initial(draining, 48, 1200))).isEqualTo(Fate.FORWARDED);
        assertThat(fateOf(initial(self, 48, 1200))).isEqualTo(Fate.KEPT);
    }

    @Test
    void anInitialPacketThatIsNotPaddedGetsNoAnswer() {
        assertThat(fateOf(initial(self, 0, 1199))).isEqualTo(Fate.DROPPED);
    }

    @Test
    void noiseIsDroppedAndCounted() {
        Random random = new Random(1);
        for (int i = 0; i < 5_000; i++) {
            byte[] noise = new byte[random.nextInt(80)];
            random.nextBytes(noise);

            assertThat(fateOf(Unpooled.wrappedBuffer(noise))).isEqualTo(Fate.DROPPED);
        }
    }

    @Test
    void aForwardedPacketKeepsItsSenderAndItsBytes() throws UnknownHostException {
        InetAddress scoped = Inet6Address.getByAddress(
                null, InetAddresses.forString("fe80::1").getAddress(), 7);
        for (InetAddress host : List.of(CLIENT.getAddress(), InetAddresses.forString("::1"), scoped)) {
            DatagramPacket sent =
                    new DatagramPacket(shortHeader(draining), SERVER, new InetSocketAddress(host, 60_000));

            DatagramPacket arrived =
                    ForwardedPacket.read(ForwardedPacket.write(UnpooledByteBufAllocator.DEFAULT, sent), SERVER);

            assertThat(arrived.sender()).isEqualTo(sent.sender());
            assertThat(arrived.sender().getAddress().getHostAddress()).isEqualTo(host.getHostAddress());
            assertThat(arrived.content()).isEqualTo(sent.content());
            arrived.release(2);
        }
    }

    private Fate fateOf(ByteBuf packet) {
        double forwarded = count("forwarded");
        double dropped = count("dropped");
        boolean kept = socket.writeInbound(new DatagramPacket(packet, SERVER, CLIENT));
        socket.releaseInbound();
        assertThat(packet.capacity() == 0 || packet.refCnt() == 0).isTrue();
        assertThat((kept ? 1 : 0) + count("forwarded") - forwarded + count("dropped") - dropped)
                .isOne();
        return kept ? Fate.KEPT : count("dropped") > dropped ? Fate.DROPPED : Fate.FORWARDED;
    }

    private double count(String outcome) {
        return meters.counter("evenkeel.http3.packets", "outcome", outcome).count();
    }

    private static ByteBuf shortHeader(ConnectionIds issuer) {
        return Unpooled.buffer()
                .writeByte(0x40)
                .writeBytes(issuer.newId(ConnectionIds.LENGTH))
                .writeZero(30);
    }

    private static ByteBuf initial(ConnectionIds issuer, int tokenBytes, int size) {
        ByteBuffer id = issuer.newId(ConnectionIds.LENGTH);
        ByteBuf packet = Unpooled.buffer()
                .writeByte(0xc0)
                .writeInt(1)
                .writeByte(id.remaining())
                .writeBytes(id)
                .writeByte(0)
                .writeByte(tokenBytes);
        return packet.writeZero(size - packet.readableBytes());
    }
}
