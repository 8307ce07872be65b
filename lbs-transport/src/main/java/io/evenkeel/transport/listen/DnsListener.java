package io.evenkeel.transport.listen;

import io.evenkeel.api.HostPort;
import io.evenkeel.api.memory.MemoryBudget;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.channel.socket.DatagramPacket;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.netty.handler.codec.LengthFieldPrepender;
import io.netty.handler.flow.FlowControlHandler;
import io.netty.handler.timeout.IdleStateEvent;
import io.netty.handler.timeout.IdleStateHandler;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries DNS messages over UDP and TCP, on one port. One thread serves both, so however many queries come, they take one
 * core at most.
 */
public final class DnsListener implements Listener {
    private static final Logger LOG = LoggerFactory.getLogger(DnsListener.class);

    /** Several times the longest question with its options. */
    private static final int MAX_QUERY_BYTES = 2048;

    /** Longer than NGINX keeps a quiet connection, so that it is the one to close. */
    private static final int IDLE_SECONDS = 10;

    /** NGINX asks for all of a service's addresses at once. The kernel caps this at {@code net.core.rmem_max}. */
    private static final int QUEUE_BYTES = 4 << 20;

    /** Must not block. */
    public interface Answerer {
        /** Empty for a message that deserves no answer. */
        Optional<byte[]> answer(byte[] query, InetAddress asker, boolean overUdp);
    }

    private final Sockets sockets;
    private final ListenAddress tcp;
    private final ListenAddress udp;
    private final Answerer answerer;
    private final ChannelGroup connections;

    public DnsListener(Sockets sockets, ListenAddress listenAddress, Answerer answerer) {
        this.sockets = sockets;
        this.answerer = answerer;
        tcp = listenAddress;
        EventLoopGroup loop = sockets.loops("dns-server", 1);
        connections = new DefaultChannelGroup(loop.next(), true);
        int port = portOf(new ServerBootstrap()
                .group(sockets.acceptor(), loop)
                .channelFactory(() -> sockets.stream(tcp, connection -> {}))
                .childOption(ChannelOption.AUTO_READ, false)
                .childHandler(new Framing())
                .bind(tcp.socket()));
        // A successor finds each socket by its flag and address, so the two need flags of their own.
        udp = new ListenAddress(
                tcp.flag() + "/udp",
                tcp.address(),
                new InetSocketAddress(tcp.socket().getAddress(), port));
        portOf(new Bootstrap()
                .group(loop)
                .channelFactory(() -> sockets.datagram(udp))
                .option(ChannelOption.SO_RCVBUF, QUEUE_BYTES)
                .option(ChannelOption.WRITE_BUFFER_WATER_MARK, new WriteBufferWaterMark(QUEUE_BYTES / 2, QUEUE_BYTES))
                .handler(new Datagrams())
                .bind(udp.socket()));
    }

    @Override
    public HostPort address() {
        return tcp.bound(udp.socket().getPort());
    }

    /** Resolvers ask again when a connection closes, so there is nothing to spread over a period. */
    @Override
    public void drain(Drain drain) {
        close();
    }

    @Override
    public void close() {
        sockets.close(udp);
        sockets.close(tcp);
        var unused = connections.close().awaitUninterruptibly();
    }

    private int portOf(ChannelFuture binding) {
        if (!binding.awaitUninterruptibly().isSuccess()) {
            throw tcp.failure(binding.cause());
        }
        return ((InetSocketAddress) binding.channel().localAddress()).getPort();
    }

    private final class Datagrams extends SimpleChannelInboundHandler<DatagramPacket> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, DatagramPacket packet) {
            if (context.channel().isWritable()) {
                answerer.answer(
                                ByteBufUtil.getBytes(packet.content()),
                                packet.sender().getAddress(),
                                true)
                        .ifPresent(answer -> {
                            var unused = context.writeAndFlush(
                                    new DatagramPacket(Unpooled.wrappedBuffer(answer), packet.sender()));
                        });
            }
        }
    }

    private final class Framing extends ChannelInitializer<SocketChannel> {
        @Override
        protected void initChannel(SocketChannel connection) {
            connections.add(connection);
            connection
                    .pipeline()
                    // Counts from the last answer, so neither a slow question nor a slow reader holds the connection.
                    .addLast(new IdleStateHandler(0, IDLE_SECONDS, 0))
                    .addLast(new LengthFieldBasedFrameDecoder(MAX_QUERY_BYTES, 0, 2, 0, 2))
                    .addLast(new LengthFieldPrepender(2))
                    .addLast(new FlowControlHandler())
                    .addLast(new Connection(connection.remoteAddress().getAddress()));
        }
    }

    /** Reads the next question only once the last answer has left, since an answer can be a thousand times as long. */
    private final class Connection extends SimpleChannelInboundHandler<ByteBuf> {
        private final MemoryBudget unsent = sockets.memory().unsent();
        private final InetAddress asker;

        Connection(InetAddress asker) {
            this.asker = asker;
        }

        @Override
        public void channelActive(ChannelHandlerContext context) {
            context.read();
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf query) {
            byte[] answer =
                    answerer.answer(ByteBufUtil.getBytes(query), asker, false).orElse(null);
            if (answer == null || !unsent.tryTake(answer.length)) {
                var unused = context.close();
                return;
            }
            var unused = context.writeAndFlush(Unpooled.wrappedBuffer(answer)).addListener(sent -> {
                unsent.give(answer.length);
                Channel connection = context.channel();
                if (!sent.isSuccess() || connection.hasAttr(Sockets.SPARE)) {
                    var unusedClose = context.close();
                } else {
                    // As a task, so that other askers have their turn between this one's questions.
                    connection.eventLoop().execute(context::read);
                }
            });
        }

        @Override
        public void userEventTriggered(ChannelHandlerContext context, Object event) {
            if (event instanceof IdleStateEvent) {
                var unused = context.close();
            }
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            LOG.debug("Closing the DNS connection of {}", asker, cause);
            var unused = context.close();
        }
    }
}
