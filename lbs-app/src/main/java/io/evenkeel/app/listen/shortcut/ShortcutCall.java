package io.evenkeel.app.listen.shortcut;

import io.grpc.Drainable;
import io.grpc.ForwardingServerCall;
import io.grpc.ForwardingServerCallListener;
import io.grpc.KnownLength;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufInputStream;
import io.netty.buffer.ByteBufOutputStream;
import io.netty.handler.codec.http2.Http2Stream;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/**
 * A call whose ordinary messages go by its {@link DataFrames}, and all others through gRPC. Their order holds because a message
 * takes the shortcut only while gRPC has none of that stream's going the same way.
 *
 * <p>As with any call, the service must not send on two threads at once.
 */
final class ShortcutCall<Q, R> extends ForwardingServerCall.SimpleForwardingServerCall<Q, R>
        implements DataFrames.Reader {
    /** Before each message: whether it is compressed, and its length. */
    private static final int PREFIX = 1 + Integer.BYTES;

    private final MethodDescriptor<Q, R> method;
    private final DataFrames frames;
    private final Http2Stream stream;
    private ServerCall.Listener<Q> service = new ServerCall.Listener<>() {};

    /** The first response follows the headers through gRPC. */
    private boolean begun;
    /** Whether gRPC is known to have written all that it was given. */
    private boolean caughtUp;

    /** Requests of which gRPC has had some bytes, and which it has not delivered. */
    private int undelivered;
    /** The bytes that the last of those still lacks. */
    private long lacking;
    /** Once a prefix has come in pieces, the rest of the stream is left to gRPC. */
    private boolean leftToGrpc;

    /** Any thread may close the call. */
    private volatile boolean ended;

    ShortcutCall(ServerCall<Q, R> call, DataFrames frames, Http2Stream stream) {
        super(call);
        this.method = call.getMethodDescriptor();
        this.frames = frames;
        this.stream = stream;
    }

    ServerCall.Listener<Q> start(Metadata headers, ServerCallHandler<Q, R> next) {
        // From here on, gRPC is ready exactly when it holds nothing unwritten.
        super.setOnReadyThreshold(1);
        service = next.startCall(this, headers);
        frames.listen(stream, this);
        super.request(1);
        return new ForwardingServerCallListener.SimpleForwardingServerCallListener<>(service) {
            @Override
            public void onMessage(Q request) {
                undelivered--;
                super.onMessage(request);
                ShortcutCall.super.request(1);
            }

            @Override
            public void onCancel() {
                ended = true;
                super.onCancel();
            }

            @Override
            public void onComplete() {
                ended = true;
                super.onComplete();
            }
        };
    }

    /** The service takes each request as it comes, so gRPC is always asked for one more. */
    @Override
    public void request(int requests) {}

    @Override
    public boolean isReady() {
        caughtUp = caughtUp || super.isReady();
        return caughtUp;
    }

    @Override
    public void sendMessage(R response) {
        if (!begun || !frames.isHere() || !isReady() || !sendDirectly(response)) {
            begun = true;
            caughtUp = false;
            super.sendMessage(response);
        }
    }

    @Override
    public void close(Status status, Metadata trailers) {
        ended = true;
        caughtUp = false;
        super.close(status, trailers);
    }

    private boolean sendDirectly(R response) {
        InputStream bytes = method.streamResponse(response);
        if (!(bytes instanceof KnownLength known && bytes instanceof Drainable source)) {
            return false;
        }
        try {
            int length = known.available();
            return frames.send(stream, PREFIX + length, data -> {
                data.writeByte(0).writeInt(length);
                source.drainTo(new ByteBufOutputStream(data));
            });
        } catch (IOException e) {
            throw new AssertionError("these bytes are in memory", e);
        }
    }

    @Override
    public boolean take(ByteBuf data, boolean last) {
        Q request = last || ended || leftToGrpc || undelivered > 0 ? null : wholeRequest(data);
        if (request == null) {
            follow(data);
            return false;
        }
        service.onMessage(request);
        return true;
    }

    /** Null unless the frame is one uncompressed, well-formed request. gRPC knows how to refuse a bad one. */
    private @Nullable Q wholeRequest(ByteBuf data) {
        int start = data.readerIndex();
        int length = data.readableBytes() - PREFIX;
        if (length < 0 || data.getByte(start) != 0 || data.getInt(start + 1) != length) {
            return null;
        }
        try {
            return method.parseRequest(new Bytes(data.slice(start + PREFIX, length)));
        } catch (StatusRuntimeException malformed) {
            return null;
        }
    }

    /** Counts the requests that begin in a frame which goes to gRPC. */
    private void follow(ByteBuf data) {
        int left = data.readableBytes();
        while (!leftToGrpc && left > lacking) {
            left -= (int) lacking;
            leftToGrpc = left < PREFIX;
            lacking = leftToGrpc ? 0 : PREFIX + data.getUnsignedInt(data.writerIndex() - left + 1);
            undelivered++;
        }
        lacking -= left;
    }

    private static final class Bytes extends ByteBufInputStream implements KnownLength {
        Bytes(ByteBuf bytes) {
            super(bytes);
        }
    }
}
