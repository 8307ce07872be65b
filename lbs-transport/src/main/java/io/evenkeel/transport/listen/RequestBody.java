package io.evenkeel.transport.listen;

import com.google.protobuf.ByteString;
import io.evenkeel.api.memory.MemoryCosts;
import io.evenkeel.api.memory.NoRoomException;
import io.evenkeel.api.memory.Reservation;
import io.evenkeel.transport.http.HttpError;
import io.netty.buffer.ByteBuf;

/** One request's body as it arrives, within its route's limit and the memory for requests. */
final class RequestBody {
    private final int limit;
    private final long declared;
    private final Reservation memory;
    private ByteString bytes = ByteString.EMPTY;
    private long reserved;

    /** {@code declared} is 0 for a body in chunks. */
    RequestBody(int limit, long declared, Reservation memory) {
        this.limit = limit;
        this.declared = declared;
        this.memory = memory;
        requireWithinLimit(declared);
    }

    /** Call before reading, so that a body with no room is refused before it is sent. */
    synchronized void reserveDeclared() {
        reserve(declared);
    }

    synchronized void add(ByteBuf chunk) {
        long size = (long) bytes.size() + chunk.readableBytes();
        requireWithinLimit(size);
        reserve(size);
        bytes = bytes.concat(ByteString.copyFrom(chunk.nioBuffer()));
    }

    /** Keeps no reference, since the request's pipeline outlives the reservation for its body. */
    synchronized ByteString take() {
        ByteString whole = bytes;
        bytes = ByteString.EMPTY;
        return whole;
    }

    private void requireWithinLimit(long size) {
        if (size > limit) {
            throw new HttpError(
                    413, "body: got " + size + " bytes or more, expected at most " + limit + "; send it in parts");
        }
    }

    private void reserve(long size) {
        long needed = MemoryCosts.ofMessage(size);
        try {
            if (needed > reserved) {
                memory.grow(needed - reserved);
                reserved = needed;
            }
        } catch (NoRoomException e) {
            throw e.isTemporary() ? e : new HttpError(413, "body: " + e.getMessage());
        }
    }
}
