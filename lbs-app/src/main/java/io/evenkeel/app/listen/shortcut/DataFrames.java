package io.evenkeel.app.listen.shortcut;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2Connection;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2FrameListenerDecorator;
import io.netty.handler.codec.http2.Http2FrameTypes;
import io.netty.handler.codec.http2.Http2FrameWriter;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2RemoteFlowController;
import io.netty.handler.codec.http2.Http2Stream;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * The DATA frames of one gRPC connection, for its {@link ShortcutCall}s. Only its event loop uses it, but for {@link
 * #isHere}. gRPC does not see the frames that are taken, so it pings a busy client as it would an idle one.
 */
final class DataFrames extends Http2FrameListenerDecorator {
    private static final int NO_FLAGS = 0;

    private final ChannelHandlerContext codec;
    private final Http2Connection connection;
    private final Http2RemoteFlowController windows;
    private final Http2FrameWriter writer;
    private final Http2Connection.PropertyKey readers;
    private final Gathering gathering = new Gathering();
    private final Runnable flush = this::flush;

    private @Nullable Http2Stream opening;
    private boolean flushDue;

    interface Reader {
        /** Sees each DATA frame of its stream before gRPC does. Returns whether it has used the frame up. */
        boolean take(ByteBuf data, boolean last);
    }

    interface Content {
        /** Writes exactly as many bytes as were announced. */
        void appendTo(ByteBuf frame) throws IOException;
    }

    private DataFrames(ChannelHandlerContext codec, Http2ConnectionHandler handler) {
        super(handler.decoder().frameListener());
        this.codec = codec;
        connection = handler.connection();
        windows = handler.encoder().flowController();
        writer = handler.encoder().frameWriter();
        readers = connection.newKey();
    }

    /** Comes between the codec, whose context this is, and gRPC. */
    static DataFrames tap(ChannelHandlerContext codec) {
        Http2ConnectionHandler handler = (Http2ConnectionHandler) codec.handler();
        DataFrames frames = new DataFrames(codec, handler);
        handler.decoder().frameListener(frames);
        codec.pipeline().addBefore(codec.name(), null, frames.gathering);
        return frames;
    }

    boolean isHere() {
        return codec.executor().inEventLoop();
    }

    /** The stream whose headers gRPC is reading in this very call stack, if any. */
    @Nullable
    Http2Stream opening() {
        return isHere() ? opening : null;
    }

    void listen(Http2Stream stream, Reader reader) {
        stream.setProperty(readers, reader);
    }

    /**
     * Sends data, unless flow control would hold any of it back or there is no buffer for it. All that one task sends on this connection leaves in one
     * write.
     */
    boolean send(Http2Stream stream, int bytes, Content content) throws IOException {
        if (!hasWindow(stream, bytes)) {
            return false;
        }
        boolean gather = flushDue && bytes <= Http2CodecUtil.MAX_FRAME_SIZE_LOWER_BOUND;
        ByteBuf data;
        try {
            data = gather
                    ? gathering.room(Http2CodecUtil.FRAME_HEADER_LENGTH + bytes)
                    : codec.alloc().ioBuffer(bytes);
        } catch (OutOfMemoryError direct) {
            // gRPC asks for smaller buffers, and ends the call if it cannot have those.
            return false;
        }
        spendWindow(stream, bytes);
        if (gather) {
            content.appendTo(data.writeInt(bytes << Byte.SIZE | Http2FrameTypes.DATA)
                    .writeByte(NO_FLAGS)
                    .writeInt(stream.id()));
            return true;
        }
        // gRPC's writer splits what is large. It must also see some data go, or it takes the pings with which clients
        // answer data for abuse.
        content.appendTo(data);
        var unused = writer.writeData(codec, stream.id(), data, 0, false, codec.newPromise());
        if (!flushDue) {
            flushDue = true;
            codec.executor().execute(flush);
        }
        return true;
    }

    private boolean hasWindow(Http2Stream stream, int bytes) {
        return stream.state().localSideOpen()
                && !stream.isResetSent()
                && codec.channel().isWritable()
                && Math.min(windows.windowSize(stream), windows.windowSize(connection.connectionStream())) >= bytes;
    }

    private void spendWindow(Http2Stream stream, int bytes) {
        try {
            windows.incrementWindowSize(stream, -bytes);
            windows.incrementWindowSize(connection.connectionStream(), -bytes);
        } catch (Http2Exception e) {
            throw new AssertionError("only a window that grows can overflow", e);
        }
    }

    private void flush() {
        flushDue = false;
        codec.flush();
    }

    @Override
    public void onHeadersRead(
            ChannelHandlerContext context,
            int id,
            Http2Headers headers,
            int dependency,
            short weight,
            boolean exclusive,
            int padding,
            boolean last)
            throws Http2Exception {
        opening = connection.stream(id);
        try {
            super.onHeadersRead(context, id, headers, dependency, weight, exclusive, padding, last);
        } finally {
            opening = null;
        }
    }

    @Override
    public int onDataRead(ChannelHandlerContext context, int id, ByteBuf data, int padding, boolean last)
            throws Http2Exception {
        Reader reader = connection.stream(id).getProperty(readers);
        int bytes = data.readableBytes() + padding;
        try {
            if (reader != null && reader.take(data, last)) {
                return bytes;
            }
        } catch (RuntimeException e) {
            // Any other exception would end the whole connection.
            throw Http2Exception.streamError(id, Http2Error.INTERNAL_ERROR, e, "a service failed");
        }
        return super.onDataRead(context, id, data, padding, last);
    }
}
