package io.evenkeel.app.listen;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Ints;
import io.evenkeel.api.HostPort;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2Flags;
import io.netty.handler.codec.http2.Http2FrameTypes;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;

/** HTTP/2 frame by frame, for what a client library would not do on request. */
final class RawClient implements AutoCloseable {
    @SuppressWarnings("ArrayRecordComponent")
    record Frame(byte type, int stream, byte[] payload) {}

    private final Socket socket;
    private final DataInputStream in;

    /** {@code window} is each stream's. */
    RawClient(HostPort server, int window) throws IOException {
        socket = new Socket(server.host(), server.port());
        socket.setSoTimeout(120_000);
        socket.setTcpNoDelay(true);
        in = new DataInputStream(socket.getInputStream());
        socket.getOutputStream().write("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".getBytes(US_ASCII));
        send(
                Http2FrameTypes.SETTINGS,
                0,
                ByteBuffer.allocate(6)
                        .putChar(Http2CodecUtil.SETTINGS_INITIAL_WINDOW_SIZE)
                        .putInt(window)
                        .array());
    }

    /** With gRPC's prefix. */
    static byte[] message(byte... body) {
        return ByteBuffer.allocate(5 + body.length)
                .put((byte) 0)
                .putInt(body.length)
                .put(body)
                .array();
    }

    void call(int stream, String path) throws IOException {
        ByteArrayOutputStream block = new ByteArrayOutputStream();
        for (String header : List.of(
                ":method POST",
                ":scheme http",
                ":authority test",
                ":path " + path,
                "content-type application/grpc",
                "te trailers")) {
            block.write(0);
            for (String text : header.split(" ", 2)) {
                block.write(text.length());
                block.write(text.getBytes(US_ASCII));
            }
        }
        send(Http2FrameTypes.HEADERS, stream, block.toByteArray());
    }

    void widen(int stream, int bytes) throws IOException {
        send(Http2FrameTypes.WINDOW_UPDATE, stream, Ints.toByteArray(bytes));
    }

    void send(byte type, int stream, byte[] payload) throws IOException {
        socket.getOutputStream()
                .write(ByteBuffer.allocate(Http2CodecUtil.FRAME_HEADER_LENGTH + payload.length)
                        .putInt(payload.length << 8 | type)
                        .put((byte) (type == Http2FrameTypes.HEADERS ? Http2Flags.END_HEADERS : 0))
                        .putInt(stream)
                        .put(payload)
                        .array());
    }

    Frame next() throws IOException {
        int lengthAndType = in.readInt();
        in.readByte();
        Frame frame = new Frame((byte) lengthAndType, in.readInt(), in.readNBytes(lengthAndType >>> 8));
        assertThat(frame.type()).as("the server ends the connection").isNotEqualTo(Http2FrameTypes.GO_AWAY);
        return frame;
    }

    /** Skips frames of other types. */
    Frame await(byte type) throws IOException {
        Frame frame = next();
        return frame.type() == type ? frame : await(type);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
