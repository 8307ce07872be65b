package io.evenkeel.transport.takeover;

import com.google.common.base.Throwables;
import com.sun.security.auth.module.UnixSystem;
import io.evenkeel.transport.process.Failure;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The path that {@code --takeover} names. Each process binds a name of its own beside it and renames that over it, so the
 * path always leads to the process in charge, and is never open to other users for a moment.
 */
final class TakeoverSocket implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TakeoverSocket.class);

    /** A Unix socket's path has 107 bytes, less a dot and a process id. */
    private static final int MAX_PATH_BYTES = 99;

    private static final int FILE_TYPE = 0170000;
    private static final int SOCKET = 0140000;

    private final Path path;
    private final Path ownPath;
    private final EventLoopGroup loop;
    private @Nullable Channel server;
    private @Nullable Object published;

    /** Throws a {@link Failure} if this machine or the path will not do. */
    TakeoverSocket(Path path) {
        this.path = path;
        this.ownPath = Path.of(path + "." + ProcessHandle.current().pid());
        if (!Epoll.isAvailable()) {
            throw failure("passing sockets needs Linux's epoll, which is not available here ("
                    + Throwables.getRootCause(Epoll.unavailabilityCause()).getMessage()
                    + "); leave the flag out, and restart one process at a time");
        }
        if (path.toString().getBytes(StandardCharsets.UTF_8).length > MAX_PATH_BYTES) {
            throw failure("a socket's path has at most " + MAX_PATH_BYTES + " bytes; choose a shorter one");
        }
        Path folder = path.toAbsolutePath().getParent();
        if (folder == null || !Files.isDirectory(folder) || !Files.isWritable(folder)) {
            throw failure("its folder is missing, or this user cannot write there; make it, or choose another");
        }
        if (Files.exists(path, LinkOption.NOFOLLOW_LINKS) && !isSocket(path)) {
            throw failure("it exists and is not a socket; remove it, or choose another path");
        }
        loop = new MultiThreadIoEventLoopGroup(
                1, new DefaultThreadFactory("takeover", true), EpollIoHandler.newFactory());
    }

    /** Empty if no process listens: there was none, or it crashed. */
    Optional<TakeoverConnection> dial() {
        EpollDomainSocketChannel channel = new EpollDomainSocketChannel();
        TakeoverConnection connection = new TakeoverConnection(channel);
        ChannelFuture connected = new Bootstrap()
                .group(loop)
                .channelFactory(() -> channel)
                .handler(new ChannelInboundHandlerAdapter())
                .connect(new DomainSocketAddress(path.toString()))
                .awaitUninterruptibly();
        if (connected.isSuccess()) {
            return Optional.of(connection);
        }
        Throwable cause = Throwables.getRootCause(connected.cause());
        String reason = String.valueOf(cause.getMessage());
        if (cause instanceof FileNotFoundException
                || (cause instanceof ConnectException && (reason.contains("refused") || reason.contains("(-111)")))) {
            return Optional.empty();
        }
        throw failure("cannot connect (" + reason + "); only the user that runs the old process can take over from it");
    }

    /** Binds this process's own name. Nobody calls it until {@link #publish}. {@code callers} must not block. */
    synchronized void listen(Consumer<TakeoverConnection> callers) {
        try {
            Files.deleteIfExists(ownPath);
            ChannelFuture bound = new ServerBootstrap()
                    .group(loop)
                    .channel(EpollServerDomainSocketChannel.class)
                    .childHandler(new ChannelInitializer<EpollDomainSocketChannel>() {
                        @Override
                        protected void initChannel(EpollDomainSocketChannel channel) {
                            callers.accept(new TakeoverConnection(channel));
                        }
                    })
                    .bind(new DomainSocketAddress(ownPath.toString()))
                    .awaitUninterruptibly();
            if (!bound.isSuccess()) {
                throw new IOException(bound.cause().getMessage(), bound.cause());
            }
            server = bound.channel();
            Files.setPosixFilePermissions(ownPath, PosixFilePermissions.fromString("rw-------"));
        } catch (IOException e) {
            throw failure("cannot listen beside it (" + e.getMessage() + "); choose a folder on a local disk");
        }
    }

    /** Makes the path lead here. By now this process serves, so a failure costs only the next takeover. */
    synchronized void publish() {
        try {
            published = identity(ownPath);
            Files.move(ownPath, path, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            LOG.error("--takeover {}: cannot be replaced, so no process can take over from this one", path, e);
        }
    }

    /** The mode of the socket keeps others out, but not root, and not an impostor who made the path first. */
    static void requireSameUser(TakeoverConnection connection) throws IOException {
        long own = new UnixSystem().getUid();
        long other = Integer.toUnsignedLong(connection.peerUser());
        if (other != own) {
            throw new IOException(
                    "one process runs as user " + own + " and the other as " + other + "; start both as one");
        }
    }

    Failure failure(String problem) {
        return new Failure("--takeover " + path + ": " + problem);
    }

    @Override
    public synchronized void close() {
        try {
            if (Files.exists(path) && identity(path).equals(published)) {
                Files.delete(path);
            }
        } catch (IOException e) {
            LOG.debug("Cannot remove {}; the next process will replace it", path, e);
        }
        if (server != null) {
            var unused = server.close().awaitUninterruptibly();
        }
        var unused = loop.shutdownGracefully(0, 1, TimeUnit.SECONDS);
    }

    private static Object identity(Path file) throws IOException {
        return Files.readAttributes(file, BasicFileAttributes.class).fileKey();
    }

    private static boolean isSocket(Path file) {
        try {
            return ((int) Files.getAttribute(file, "unix:mode", LinkOption.NOFOLLOW_LINKS) & FILE_TYPE) == SOCKET;
        } catch (IOException e) {
            // It has just been replaced or removed, and dialling will tell.
            return true;
        }
    }
}
