package io.evenkeel.transport.listen;

import com.google.common.base.Ascii;
import io.evenkeel.api.memory.MemoryBudget;
import io.evenkeel.api.memory.MemoryBudgets;
import io.evenkeel.transport.listen.ConnectionLimit.Admission;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollDatagramChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.unix.FileDescriptor;
import io.netty.channel.unix.UnixChannel;
import io.netty.channel.unix.UnixChannelOption;
import io.netty.util.AttributeKey;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.EventExecutor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.SocketAddress;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/**
 * A process's listening sockets, and the threads that serve them. Each socket is new, or inherited from the process that
 * this one replaces; a listener cannot tell which. Sockets are named as in {@link ListenAddress#toString}.
 */
public final class Sockets implements AutoCloseable {
    /** For the benchmark that sets a takeover beside this alternative, which loses what is queued on a closing socket. */
    private static final boolean REUSE_PORT = Boolean.getBoolean("evenkeel.reusePort");

    /** Marks a connection that came past the limit, and so should soon make way for the next. */
    static final AttributeKey<Boolean> SPARE = AttributeKey.valueOf(Sockets.class, "spare");

    private final Map<String, FileDescriptor> inherited;
    private final boolean paused;
    private final ConnectionLimit limit;
    private final MemoryBudgets memory;
    private final Map<String, Channel> open = new LinkedHashMap<>();
    private final List<EventLoopGroup> groups = new CopyOnWriteArrayList<>();
    private final EventLoopGroup acceptor = loops("accept", 1);

    /** With anything inherited, nothing is accepted until {@link #startAccepting}: the other process still serves. */
    public Sockets(Map<String, FileDescriptor> inherited) {
        this(inherited, ConnectionLimit.ofProcess(), MemoryBudgets.ofProcess());
    }

    Sockets(Map<String, FileDescriptor> inherited, long maxConnections, MemoryBudgets memory) {
        this.memory = memory;
        this.limit = new ConnectionLimit(maxConnections, memory.clients());
        this.inherited = new HashMap<>(inherited);
        this.paused = !inherited.isEmpty();
    }

    public void meter(MeterRegistry meters) {
        meters.gauge("evenkeel.connections", limit, ConnectionLimit::open);
        meters.more()
                .counter("evenkeel.connections.refused", Tags.empty(), limit, counted -> (double) counted.refused());
        for (MemoryBudget budget : memory.all()) {
            Tags share = Tags.of("share", Ascii.toLowerCase(budget.share().name()));
            meters.gauge("evenkeel.memory.used.bytes", share, budget, MemoryBudget::used);
            meters.gauge("evenkeel.memory.limit.bytes", share, budget, MemoryBudget::limit);
            meters.more().counter("evenkeel.memory.refusals", share, budget, counted -> (double) counted.refusals());
        }
    }

    /** What all of the process's listeners count against. */
    public MemoryBudgets memory() {
        return memory;
    }

    /** Call once every listener is open. An inherited socket that none has claimed is closed. */
    public synchronized void startAccepting() {
        closeUnclaimed();
        open.values().forEach(channel -> channel.config().setAutoRead(true));
    }

    /** Leaves new connections and datagrams in the kernel's queue, for the process that shares the sockets. */
    public synchronized void stopAccepting() {
        open.values().forEach(channel -> channel.config().setAutoRead(false));
    }

    /** To send to a successor. They stay this process's to close. Needs epoll. */
    public synchronized Map<String, FileDescriptor> descriptors() {
        Map<String, FileDescriptor> descriptors = new LinkedHashMap<>();
        open.forEach((name, channel) -> descriptors.put(name, ((UnixChannel) channel).fd()));
        return descriptors;
    }

    @Override
    public synchronized void close() {
        closeUnclaimed();
        groups.forEach(group -> {
            var unused = group.shutdownGracefully(0, 1, TimeUnit.SECONDS);
        });
    }

    /** The thread that serves the connection whose handler is calling. */
    public Executor currentLoop() {
        for (EventLoopGroup group : groups) {
            for (EventExecutor loop : group) {
                if (loop.inEventLoop()) {
                    return loop;
                }
            }
        }
        throw new IllegalStateException(Thread.currentThread().getName() + " serves no connection");
    }

    EventLoopGroup acceptor() {
        return acceptor;
    }

    /** Each listener has its own, so that a storm of xDS clients holds up no report. */
    EventLoopGroup newConnectionLoops() {
        return loops("io", Runtime.getRuntime().availableProcessors());
    }

    public synchronized EventLoopGroup loops(String name, int threads) {
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(
                threads,
                new DefaultThreadFactory(name, true),
                Epoll.isAvailable() ? EpollIoHandler.newFactory() : NioIoHandler.newFactory());
        groups.add(group);
        return group;
    }

    /** {@code accepted} hears of each connection before the server library does. */
    ServerSocketChannel stream(ListenAddress listenAddress, Consumer<Channel> accepted) {
        ServerSocketChannel channel = open(
                listenAddress,
                EpollServerSocketChannel::new,
                () -> Epoll.isAvailable() ? new EpollServerSocketChannel() : new NioServerSocketChannel());
        channel.pipeline().addFirst(new ChannelInboundHandlerAdapter() {
            @Override
            public void channelRead(ChannelHandlerContext context, Object message) {
                Channel connection = (Channel) message;
                Admission admission = limit.admit(listenAddress);
                if (admission == Admission.REFUSED) {
                    // It has no event loop yet, which an orderly close needs.
                    connection.unsafe().closeForcibly();
                    return;
                }
                if (admission == Admission.SPARE) {
                    connection.attr(SPARE).set(true);
                }
                var unused = connection.closeFuture().addListener(closed -> limit.release(listenAddress, admission));
                accepted.accept(connection);
                context.fireChannelRead(connection);
            }
        });
        return channel;
    }

    /** Once this returns, that address's socket has brought its last connection. */
    void close(ListenAddress listenAddress) {
        Channel channel;
        synchronized (this) {
            channel = open.remove(listenAddress.toString());
        }
        if (channel != null) {
            var unused = channel.close().awaitUninterruptibly();
        }
    }

    public DatagramChannel datagram(ListenAddress listenAddress) {
        return open(
                listenAddress,
                EpollDatagramChannel::new,
                () -> Epoll.isAvailable() ? new EpollDatagramChannel() : new NioDatagramChannel());
    }

    private synchronized <C extends Channel> C open(
            ListenAddress listenAddress, IntFunction<C> adopt, Supplier<C> create) {
        FileDescriptor descriptor = inherited.remove(listenAddress.toString());
        C channel = descriptor == null ? create.get() : adopt.apply(descriptor.intValue());
        if (descriptor != null) {
            channel.pipeline().addFirst(new AlreadyBound());
        } else if (REUSE_PORT) {
            channel.config().setOption(UnixChannelOption.SO_REUSEPORT, true);
        }
        channel.config().setAutoRead(!paused);
        open.put(listenAddress.toString(), channel);
        return channel;
    }

    private void closeUnclaimed() {
        try {
            for (FileDescriptor descriptor : inherited.values()) {
                descriptor.close();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        inherited.clear();
    }

    /** Server libraries insist on binding, which fails on a socket that is bound. */
    private static final class AlreadyBound extends ChannelOutboundHandlerAdapter {
        @Override
        public void bind(ChannelHandlerContext context, SocketAddress address, ChannelPromise promise) {
            promise.trySuccess();
        }
    }
}
