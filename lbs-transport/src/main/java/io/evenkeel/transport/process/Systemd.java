package io.evenkeel.transport.process;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollDomainDatagramChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.unix.DomainSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells systemd, as {@code sd_notify} does, that this process is ready and is now the unit's main one. */
public final class Systemd {
    private static final Logger LOG = LoggerFactory.getLogger(Systemd.class);

    private Systemd() {}

    /** Does nothing outside a unit of {@code Type=notify}. */
    public static void announce() {
        String socket = System.getenv("NOTIFY_SOCKET");
        if (socket == null || socket.isEmpty()) {
            return;
        }
        if (!Epoll.isAvailable()) {
            LOG.warn("Cannot notify systemd without epoll; use Type=exec");
            return;
        }
        String state = "MAINPID=" + ProcessHandle.current().pid() + "\nREADY=1\n";
        EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
        ChannelFuture step = new Bootstrap()
                .group(loop)
                .channel(EpollDomainDatagramChannel.class)
                .handler(new ChannelInboundHandlerAdapter())
                // An @ stands for the zero that begins an abstract socket's name.
                .connect(new DomainSocketAddress(socket.replaceFirst("^@", "\0")))
                .awaitUninterruptibly();
        if (step.isSuccess()) {
            step = step.channel().writeAndFlush(Unpooled.copiedBuffer(state, StandardCharsets.UTF_8));
        }
        if (!step.awaitUninterruptibly(30, TimeUnit.SECONDS) || !step.isSuccess()) {
            LOG.warn("Cannot notify systemd at {}: {}", socket, String.valueOf(step.cause()));
        }
        var unused = loop.shutdownGracefully(0, 1, TimeUnit.SECONDS);
    }
}
