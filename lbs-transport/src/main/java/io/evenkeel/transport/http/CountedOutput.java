package io.evenkeel.transport.http;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.evenkeel.api.memory.Reservation;
import java.io.OutputStream;

/** Gathers an answer in blocks, each reserved before it is allocated. None is ever copied to make room. */
final class CountedOutput extends OutputStream {
    private static final int BLOCK_BYTES = 32 << 10;

    private final Reservation memory = Reservation.current();
    private ByteString full = ByteString.EMPTY;
    private byte[] block = new byte[0];
    private int filled;

    @Override
    public void write(int value) {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
        for (int written = 0; written < length; ) {
            if (filled == block.length) {
                memory.grow(BLOCK_BYTES);
                full = toByteString();
                block = new byte[BLOCK_BYTES];
                filled = 0;
            }
            int part = Math.min(length - written, block.length - filled);
            System.arraycopy(bytes, offset + written, block, filled, part);
            filled += part;
            written += part;
        }
    }

    ByteString toByteString() {
        return full.concat(UnsafeByteOperations.unsafeWrap(block, 0, filled));
    }
}
