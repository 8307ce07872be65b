package io.evenkeel.transport.http3;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.security.auth.module.UnixSystem;
import io.evenkeel.transport.process.Failure;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoop;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.DatagramPacket;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.netty.handler.codec.LengthFieldPrepender;
import java.io.IOException;
import java.net.UnknownHostException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Links to the other processes that share the UDP socket. Each listens on a Unix socket in a folder beside the {@code
 * --takeover} path, and dials all that it finds there when it starts. So any two are linked, however many are draining, and
 * a link ends with either process. It carries packets both ways, since for a moment of each takeover both read the socket.
 *
 * <p>Each frame follows its length in two bytes. The first has the sender's number and the name of its UDP socket, and every
 * other is a {@link ForwardedPacket}.
 */
final class ForwardingLinks implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ForwardingLinks.class);

    /** For the test and the benchmark that show what a takeover does without forwarding. */
    private static final boolean SWITCHED_OFF = Boolean.getBoolean("evenkeel.noQuicForwarding");

    /** A Unix socket's path has 107 bytes, less the folder's ending and a process's number. */
    private static final int MAX_TAKEOVER_PATH_BYTES = 93;

    /** For a process that is slow to read. Past this its packets are dropped, and its clients send them again. */
    private static final WriteBufferWaterMark UNSENT_BYTES = new WriteBufferWaterMark(2 << 20, 4 << 20);

    private static final Set<PosixFilePermission> OWNER_ONLY = PosixFilePermissions.fromString("rwx------");

    private final DatagramChannel socket;
    private final EventLoop loop;
    private final String socketName;
    private final int self;
    private final Runnable onChange;
    private final Map<Integer, Link> links = new HashMap<>();
    private final ChannelGroup channels;
    private volatile boolean closed;

    /** {@code onChange} runs when a link has begun or ended. */
    ForwardingLinks(DatagramChannel socket, EventLoop loop, String socketName, int self, Runnable onChange) {
        this.socket = socket;
        this.loop = loop;
        this.socketName = socketName;
        this.self = self;
        this.onChange = onChange;
        this.channels = new DefaultChannelGroup(loop, true);
    }

    /** Links up with the older processes, and lets newer ones do so. Blocks. */
    void open(Path takeover) {
        if (takeover.toString().getBytes(UTF_8).length > MAX_TAKEOVER_PATH_BYTES) {
            throw new Failure("--takeover " + takeover + ": with --http3 the path has at most "
                    + MAX_TAKEOVER_PATH_BYTES + " bytes; choose a shorter one");
        }
        Path folder = Path.of(takeover + ".quic");
        try {
            requirePrivateFolder(folder);
            try (DirectoryStream<Path> older = Files.newDirectoryStream(folder, "[0-9a-f]".repeat(8))) {
                for (Path path : older) {
                    dial(path);
                }
            }
            listen(folder.resolve(HexFormat.of().toHexDigits(self)));
        } catch (IOException e) {
            throw new Failure("--http3: cannot forward packets through " + folder + " (" + e + ")", e);
        }
    }

    /** Returns whether a copy of the packet is on its way to that process. */
    boolean forward(int process, DatagramPacket packet) {
        Link link = links.get(process);
        if (SWITCHED_OFF || link == null || !link.channel.isWritable()) {
            return false;
        }
        var unused = link.channel.writeAndFlush(ForwardedPacket.write(socket.alloc(), packet));
        return true;
    }

    boolean hasNewerProcess() {
        return links.values().stream().anyMatch(Link::toNewerProcess);
    }

    /**
     * Blocks. These ends are no change: a process on its way out must not take up reading again, since a client that it sent a
     * Retry would wait for it in vain.
     */
    @Override
    public void close() {
        closed = true;
        var unused = channels.close().awaitUninterruptibly();
    }

    /** Whoever can reach a socket in it could pass off packets as any client's. */
    private static void requirePrivateFolder(Path folder) throws IOException {
        if (Files.notExists(folder, LinkOption.NOFOLLOW_LINKS)) {
            Files.createDirectory(folder, PosixFilePermissions.asFileAttribute(OWNER_ONLY));
        }
        int owner = (int) Files.getAttribute(folder, "unix:uid", LinkOption.NOFOLLOW_LINKS);
        if (!Files.isDirectory(folder, LinkOption.NOFOLLOW_LINKS)
                || Integer.toUnsignedLong(owner) != new UnixSystem().getUid()
                || !Files.getPosixFilePermissions(folder).equals(OWNER_ONLY)) {
            throw new Failure("--http3: " + folder + " must be a folder that only this user can open (mode 700); "
                    + "remove it, or choose another --takeover path");
        }
    }

    private void dial(Path path) throws IOException {
        ChannelFuture connected = new Bootstrap()
                .group(loop)
                .channel(EpollDomainSocketChannel.class)
                .handler(new Initializer())
                .connect(new DomainSocketAddress(path.toString()))
                .awaitUninterruptibly();
        if (!connected.isSuccess()) {
            // Left by a process that was killed.
            Files.deleteIfExists(path);
        }
    }

    private void listen(Path path) throws IOException {
        ChannelFuture bound = new ServerBootstrap()
                .group(loop)
                .channel(EpollServerDomainSocketChannel.class)
                .childHandler(new Initializer())
                .bind(new DomainSocketAddress(path.toString()))
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw new IOException(bound.cause());
        }
        channels.add(bound.channel());
    }

    private final class Initializer extends ChannelInitializer<Channel> {
        @Override
        protected void initChannel(Channel channel) {
            channels.add(channel);
            channel.config().setWriteBufferWaterMark(UNSENT_BYTES);
            channel.pipeline()
                    .addLast(
                            new LengthFieldBasedFrameDecoder(Character.MAX_VALUE, 0, 2, 0, 2),
                            new LengthFieldPrepender(2),
                            new Link(channel));
        }
    }

    private final class Link extends SimpleChannelInboundHandler<ByteBuf> {
        private final Channel channel;

        /** Null until it has said. */
        private @Nullable Integer process;

        Link(Channel channel) {
            this.channel = channel;
        }

        /** The newer of the two is the one that dialled. */
        boolean toNewerProcess() {
            return channel.parent() != null;
        }

        @Override
        public void channelActive(ChannelHandlerContext context) {
            var unused = context.writeAndFlush(
                    context.alloc().buffer().writeInt(self).writeBytes(socketName.getBytes(UTF_8)));
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf frame) throws UnknownHostException {
            if (process != null) {
                behindRouter().fireChannelRead(ForwardedPacket.read(frame, socket.localAddress()));
                return;
            }
            process = frame.readInt();
            if (frame.toString(UTF_8).equals(socketName)) {
                links.put(process, this);
                onChange.run();
            } else {
                // The address has changed, so each process has a socket of its own.
                var unused = context.close();
            }
        }

        @Override
        public void channelReadComplete(ChannelHandlerContext context) {
            behindRouter().fireChannelReadComplete();
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            if (links.remove(process, this) && !closed) {
                onChange.run();
            }
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            LOG.debug("The link to another process has ended", cause);
            var unused = context.close();
        }

        /** So that no packet is forwarded twice. */
        private ChannelHandlerContext behindRouter() {
            return Objects.requireNonNull(socket.pipeline().context(PacketRouter.class));
        }
    }
}
