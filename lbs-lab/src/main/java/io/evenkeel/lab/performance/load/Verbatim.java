package io.evenkeel.lab.performance.load;

import io.grpc.Drainable;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** Sends messages that are encoded already. */
public final class Verbatim implements MethodDescriptor.Marshaller<byte[]> {
    @Override
    public byte[] parse(InputStream message) {
        throw new UnsupportedOperationException("these messages are only sent");
    }

    @Override
    public InputStream stream(byte[] message) {
        return new Bytes(message);
    }

    /** These two interfaces have gRPC copy the bytes once, straight into its buffer. */
    private static final class Bytes extends ByteArrayInputStream implements KnownLength, Drainable {
        Bytes(byte[] bytes) {
            super(bytes);
        }

        @Override
        public int drainTo(OutputStream target) throws IOException {
            return (int) transferTo(target);
        }
    }
}
