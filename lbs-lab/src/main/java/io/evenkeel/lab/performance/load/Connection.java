package io.evenkeel.lab.performance.load;

import static io.netty.handler.codec.http2.Http2CodecUtil.FRAME_HEADER_LENGTH;
import static io.netty.handler.codec.http2.Http2Flags.ACK;
import static io.netty.handler.codec.http2.Http2Flags.END_HEADERS;
import static io.netty.handler.codec.http2.Http2Flags.END_STREAM;
import static io.netty.handler.codec.http2.Http2FrameTypes.DATA;
import static io.netty.handler.codec.http2.Http2FrameTypes.GO_AWAY;
import static io.netty.handler.codec.http2.Http2FrameTypes.HEADERS;
import static io.netty.handler.codec.http2.Http2FrameTypes.PING;
import static io.netty.handler.codec.http2.Http2FrameTypes.RST_STREAM;
import static io.netty.handler.codec.http2.Http2FrameTypes.SETTINGS;
import static io.netty.handler.codec.http2.Http2FrameTypes.WINDOW_UPDATE;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.handler.codec.http2.Http2CodecUtil;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * As much of gRPC over HTTP/2 as a {@link Subscriber} needs, from bytes to bytes. It never decodes headers, and it
 * ignores the server's windows, which one small request per response cannot fill. A request must fit one frame.
 */
final class Connection {
    private static final byte[] PREFACE = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".getBytes(US_ASCII);
    private static final int WINDOW = 16 << 20;
    private static final int MESSAGE_HEADER = 5;

    private final List<Call> calls = new ArrayList<>();
    private int unreturned;

    private static final class Call {
        final int id;
        final Subscriber subscriber;
        /** The start of a message that came in several frames. */
        @Nullable
        ByteBuffer partial;

        int unreturned;

        Call(int id, Subscriber subscriber) {
            this.id = id;
            this.subscriber = subscriber;
        }
    }

    Connection(List<Subscriber> subscribers) {
        subscribers.forEach(subscriber -> calls.add(new Call(2 * calls.size() + 1, subscriber)));
    }

    void open(ByteBuffer out) {
        out.put(PREFACE);
        int settings = begin(out, SETTINGS, 0, 0);
        out.putShort((short) Http2CodecUtil.SETTINGS_INITIAL_WINDOW_SIZE).putInt(WINDOW);
        end(out, settings);
        widen(out, 0, WINDOW);
        for (Call call : calls) {
            int headers = begin(out, HEADERS, END_HEADERS, call.id);
            header(out, ":method", "POST");
            header(out, ":scheme", "http");
            header(out, ":path", call.subscriber.path());
            header(out, ":authority", "localhost");
            header(out, "content-type", "application/grpc");
            header(out, "te", "trailers");
            end(out, headers);
            int request = beginMessage(out, call);
            call.subscriber.writeSubscription(out);
            endMessage(out, request);
        }
    }

    /** Consumes the whole frames in {@code in}, and writes what they call for. */
    void read(ByteBuffer in, ByteBuffer out) throws IOException {
        while (in.remaining() >= FRAME_HEADER_LENGTH) {
            int at = in.position();
            int start = at + FRAME_HEADER_LENGTH;
            int length = in.getInt(at) >>> 8;
            if (start + length > in.limit()) {
                return;
            }
            byte type = in.get(at + 3);
            byte flags = in.get(at + 4);
            int stream = in.getInt(at + 5);
            if (type == DATA) {
                data(calls.get(stream / 2), in, start, length, out);
            } else if ((type == SETTINGS || type == PING) && (flags & ACK) == 0) {
                int answer = begin(out, type, ACK, 0);
                out.put(in.slice(start, type == PING ? length : 0));
                end(out, answer);
            } else if (type == RST_STREAM || type == GO_AWAY || (type == HEADERS && (flags & END_STREAM) != 0)) {
                throw new IOException("the server ended stream " + stream + " with a frame of type " + type);
            }
            in.position(start + length);
        }
    }

    private void data(Call call, ByteBuffer in, int start, int length, ByteBuffer out) {
        ByteBuffer bytes =
                call.partial == null ? in.slice(start, length) : append(call.partial, in.slice(start, length));
        for (int size; (size = sizeOfNext(bytes)) <= bytes.remaining(); bytes.position(bytes.position() + size)) {
            int request = beginMessage(out, call);
            call.subscriber.answer(new Fields(bytes, bytes.position() + MESSAGE_HEADER, bytes.position() + size), out);
            endMessage(out, request);
        }
        // A direct buffer is the swarm's, and is about to be overwritten.
        call.partial = !bytes.hasRemaining() ? null : bytes.isDirect() ? copy(bytes, sizeOfNext(bytes)) : bytes;
        if ((call.unreturned += length) > WINDOW / 2) {
            widen(out, call.id, call.unreturned);
            call.unreturned = 0;
        }
        if ((unreturned += length) > WINDOW / 2) {
            widen(out, 0, unreturned);
            unreturned = 0;
        }
    }

    private static int sizeOfNext(ByteBuffer bytes) {
        return MESSAGE_HEADER + (bytes.remaining() < MESSAGE_HEADER ? 0 : bytes.getInt(bytes.position() + 1));
    }

    private static ByteBuffer append(ByteBuffer first, ByteBuffer more) {
        ByteBuffer all = first.capacity() - first.limit() >= more.remaining()
                ? first
                : copy(first, first.remaining() + more.remaining());
        int end = all.limit();
        return all.limit(end + more.remaining()).put(end, more, 0, more.remaining());
    }

    private static ByteBuffer copy(ByteBuffer bytes, int capacity) {
        return ByteBuffer.allocate(capacity).put(bytes).flip();
    }

    /** A literal that is not indexed, so neither side keeps state for it. */
    private static void header(ByteBuffer out, String name, String value) {
        out.put((byte) 0).put((byte) name.length()).put(name.getBytes(US_ASCII));
        out.put((byte) value.length()).put(value.getBytes(US_ASCII));
    }

    private static void widen(ByteBuffer out, int stream, int bytes) {
        int frame = begin(out, WINDOW_UPDATE, 0, stream);
        out.putInt(bytes);
        end(out, frame);
    }

    private static int beginMessage(ByteBuffer out, Call call) {
        int frame = begin(out, DATA, 0, call.id);
        out.put((byte) 0).putInt(0);
        return frame;
    }

    private static void endMessage(ByteBuffer out, int frame) {
        int message = frame + FRAME_HEADER_LENGTH;
        out.putInt(message + 1, out.position() - message - MESSAGE_HEADER);
        end(out, frame);
    }

    /** Returns the frame's position, for {@link #end} to fill in its length. */
    private static int begin(ByteBuffer out, byte type, int flags, int stream) {
        int frame = out.position();
        out.putInt(type).put((byte) flags).putInt(stream);
        return frame;
    }

    private static void end(ByteBuffer out, int frame) {
        out.putInt(frame, (out.position() - frame - FRAME_HEADER_LENGTH) << 8 | out.getInt(frame));
    }
}
