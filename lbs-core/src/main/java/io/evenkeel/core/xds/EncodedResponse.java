package io.evenkeel.core.xds;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.WireFormat;
import io.grpc.Drainable;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;

/**
 * A response in its wire form. A protobuf message is its fields one after another, so this is only a list of encoded
 * fields. The large ones are shared by all streams, and each is copied once: into the transport's buffer.
 */
@SuppressWarnings("InputStreamSlowMultibyteRead") // See read().
final class EncodedResponse extends InputStream implements KnownLength, Drainable {
    static final MethodDescriptor.Marshaller<EncodedResponse> MARSHALLER = new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(EncodedResponse response) {
            return response;
        }

        @Override
        public EncodedResponse parse(InputStream stream) {
            throw new UnsupportedOperationException("a server reads no responses");
        }
    };

    private final List<byte[]> pieces = new ArrayList<>(5);
    private int remaining;
    private int piece;
    private int offset;

    static byte[] field(int number, String text) {
        return field(number, text.getBytes(UTF_8));
    }

    static byte[] field(int number, byte[] value) {
        return field(number, value, 0);
    }

    /** The start of a field whose value goes on for {@code more} bytes, which the next piece holds. */
    static byte[] field(int number, byte[] start, int more) {
        int length = start.length + more;
        byte[] field = new byte
                [CodedOutputStream.computeTagSize(number)
                        + CodedOutputStream.computeUInt32SizeNoTag(length)
                        + start.length];
        CodedOutputStream out = CodedOutputStream.newInstance(field);
        try {
            out.writeTag(number, WireFormat.WIRETYPE_LENGTH_DELIMITED);
            out.writeUInt32NoTag(length);
            out.writeRawBytes(start);
        } catch (IOException e) {
            throw new AssertionError("the array was sized to fit", e);
        }
        return field;
    }

    @CanIgnoreReturnValue
    EncodedResponse add(byte[] encoded) {
        pieces.add(encoded);
        remaining += encoded.length;
        return this;
    }

    @Override
    public int available() {
        return remaining;
    }

    @Override
    public int drainTo(OutputStream target) throws IOException {
        int written = remaining;
        for (; piece < pieces.size(); piece++, offset = 0) {
            byte[] bytes = pieces.get(piece);
            target.write(bytes, offset, bytes.length - offset);
        }
        remaining = 0;
        return written;
    }

    /** Slow, but a network transport only ever calls {@link #drainTo}. */
    @Override
    public int read() {
        if (remaining == 0) {
            return -1;
        }
        if (offset == pieces.get(piece).length) {
            piece++;
            offset = 0;
        }
        remaining--;
        return Byte.toUnsignedInt(pieces.get(piece)[offset++]);
    }
}
