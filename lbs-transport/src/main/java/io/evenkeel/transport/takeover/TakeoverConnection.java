package io.evenkeel.transport.takeover;

import com.google.protobuf.InvalidProtocolBufferException;
import io.evenkeel.proto.v1.Takeover;
import io.evenkeel.proto.v1.Takeover.SaysCase;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.unix.DomainSocketReadMode;
import io.netty.channel.unix.FileDescriptor;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.netty.handler.codec.LengthFieldPrepender;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** One end of the conversation, as blocking calls for one thread. Whatever breaks it is an {@link IOException}. */
final class TakeoverConnection implements AutoCloseable {
    static final int VERSION = 1;

    /** For an answer that takes no work. Long, because it only ends a takeover that has already failed. */
    static final Duration REPLY_TIMEOUT = Duration.ofSeconds(30);

    /** The checkpoint of the largest service. */
    private static final int MAX_MESSAGE_BYTES = 256 << 20;

    private final EpollDomainSocketChannel channel;

    /** Messages, descriptors, and at last the reason for the end. Speaking in turns bounds it. */
    private final BlockingQueue<Object> inbox = new LinkedBlockingQueue<>();

    /** The channel must not be registered yet, or not reading. */
    TakeoverConnection(EpollDomainSocketChannel channel) {
        this.channel = channel;
        channel.pipeline()
                .addLast(
                        new LengthFieldBasedFrameDecoder(MAX_MESSAGE_BYTES, 0, 4, 0, 4),
                        new LengthFieldPrepender(4),
                        new Receiver());
    }

    /** The old process's reason for staying, in its words. */
    static final class RefusedException extends IOException {
        RefusedException(String reason) {
            super(reason);
        }
    }

    static final class HungUpException extends IOException {
        HungUpException() {
            super("it hung up");
        }
    }

    int peerUser() throws IOException {
        return channel.peerCredentials().uid();
    }

    void send(Takeover.Builder message) throws IOException, InterruptedException {
        write(Unpooled.wrappedBuffer(message.build().toByteArray()));
    }

    void send(FileDescriptor descriptor) throws IOException, InterruptedException {
        write(descriptor);
    }

    Takeover receive(Duration timeout, SaysCase... expected) throws IOException, InterruptedException {
        Takeover message = next(Takeover.class, timeout);
        if (message.hasRefusal()) {
            throw new RefusedException(message.getRefusal());
        }
        if (!List.of(expected).contains(message.getSaysCase())) {
            throw new IOException("it said " + message.getSaysCase().name().toLowerCase(Locale.ROOT) + " out of turn");
        }
        return message;
    }

    /** Netty reads descriptors or bytes, never both, so the mode changes while it is this end's turn. */
    List<FileDescriptor> fetchDescriptors(int count) throws IOException, InterruptedException {
        channel.config().setReadMode(DomainSocketReadMode.FILE_DESCRIPTORS);
        send(Takeover.newBuilder().setSendSockets(true));
        List<FileDescriptor> descriptors = new ArrayList<>();
        while (descriptors.size() < count) {
            descriptors.add(next(FileDescriptor.class, REPLY_TIMEOUT));
        }
        // On the channel's thread, so that the read which brought the last descriptor has ended.
        channel.eventLoop()
                .submit(() -> channel.config().setReadMode(DomainSocketReadMode.BYTES))
                .await();
        return descriptors;
    }

    void awaitEnd(Duration timeout) throws InterruptedException {
        channel.closeFuture().await(timeout.toMillis());
    }

    boolean isOpen() {
        return channel.isActive();
    }

    @Override
    public void close() {
        var unused = channel.close();
    }

    private void write(Object message) throws IOException, InterruptedException {
        ChannelFuture written = channel.writeAndFlush(message);
        if (!written.await(REPLY_TIMEOUT.toMillis())) {
            throw new IOException("it read nothing for " + REPLY_TIMEOUT.toSeconds() + " s");
        }
        // A failed write is left for the next read to report, which may first find the reason for it.
    }

    private <T> T next(Class<T> type, Duration timeout) throws IOException, InterruptedException {
        Object next = inbox.poll(timeout.toNanos(), TimeUnit.NANOSECONDS);
        if (type.isInstance(next)) {
            return type.cast(next);
        }
        if (next instanceof IOException end) {
            inbox.add(end);
            throw end;
        }
        throw new IOException(
                next == null ? "it said nothing for " + timeout.toSeconds() + " s" : "it spoke out of turn");
    }

    private final class Receiver extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) throws InvalidProtocolBufferException {
            if (message instanceof ByteBuf frame) {
                byte[] bytes = ByteBufUtil.getBytes(frame);
                frame.release();
                inbox.add(Takeover.parseFrom(bytes));
            } else {
                inbox.add(message);
            }
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            boolean reset = cause instanceof IOException && !(cause instanceof InvalidProtocolBufferException);
            inbox.add(reset ? new HungUpException() : new IOException("it does not speak Evenkeel's handshake", cause));
            close();
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            inbox.add(new HungUpException());
        }
    }
}
