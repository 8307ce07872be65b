package io.evenkeel.transport.http3;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.quic.QuicConnectionIdGenerator;
import java.nio.ByteBuffer;
import java.security.SecureRandom;

/** Issues connection IDs that begin with this process's number. The rest of each is random. */
final class ConnectionIds implements QuicConnectionIdGenerator {
    static final int LENGTH = 20;

    private final SecureRandom random = new SecureRandom();

    /** Random, since process ids are used again, and repeat across containers. */
    private final int process = random.nextInt();

    int process() {
        return process;
    }

    /** The number of the process that issued an ID of {@link #LENGTH} bytes. */
    static int issuerOf(ByteBuf id) {
        return id.getInt(id.readerIndex());
    }

    @Override
    public ByteBuffer newId(int length) {
        byte[] id = new byte[length];
        random.nextBytes(id);
        return ByteBuffer.wrap(id).putInt(0, process);
    }

    @Override
    public ByteBuffer newId(ByteBuffer input, int length) {
        return newId(length);
    }

    @Override
    public int maxConnectionIdLength() {
        return LENGTH;
    }

    @Override
    public boolean isIdempotent() {
        return false;
    }
}
