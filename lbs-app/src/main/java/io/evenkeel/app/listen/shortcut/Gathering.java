package io.evenkeel.app.listen.shortcut;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.util.ReferenceCountUtil;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One buffer for the frames that a connection is given in one task, since a buffer for each costs more than copying. It
 * stands below the codec, and goes out before whatever the codec writes next, so frames keep their order.
 */
final class Gathering extends ChannelOutboundHandlerAdapter {
    /** As much as Netty's pool keeps for each thread. */
    private static final int CAPACITY = 32 << 10;

    private @Nullable ChannelHandlerContext below;
    private @Nullable ByteBuf gathered;

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        below = context;
    }

    /** The buffer to append so many bytes to. The caller must see to a flush. */
    ByteBuf room(int bytes) {
        ChannelHandlerContext context = Objects.requireNonNull(below);
        if (gathered == null || gathered.writableBytes() < bytes) {
            passOn(context);
            gathered = context.alloc().ioBuffer(Math.max(CAPACITY, bytes));
        }
        return gathered;
    }

    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
        passOn(context);
        var unused = context.write(message, promise);
    }

    @Override
    public void flush(ChannelHandlerContext context) {
        passOn(context);
        context.flush();
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        ReferenceCountUtil.release(gathered);
        gathered = null;
    }

    private void passOn(ChannelHandlerContext context) {
        ByteBuf frames = gathered;
        if (frames != null) {
            gathered = null;
            var unused = context.write(frames);
        }
    }
}
