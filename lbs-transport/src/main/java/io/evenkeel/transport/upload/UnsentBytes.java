package io.evenkeel.transport.upload;

import com.google.protobuf.ByteString;
import io.evenkeel.transport.http.HttpError;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import reactor.core.publisher.Flux;

/** What no server holds of an upload: whatever was handed back, the latest first, and then the client's rest. */
final class UnsentBytes implements AutoCloseable {
    /** Longer than a server waits for a body, so that the server's own refusal comes first. */
    static final Duration TIMEOUT = Duration.ofSeconds(90);

    private final Deque<UploadAttempt> handedBack = new ArrayDeque<>();
    private final BlockingSubscriber<ByteString> client = new BlockingSubscriber<>();
    private final int limit;
    private long received;

    UnsentBytes(Flux<ByteBuf> body, int limit) {
        this.limit = limit;
        body.map(chunk -> ByteString.copyFrom(chunk.nioBuffer())).subscribe(client);
    }

    void prepend(UploadAttempt stopping) {
        handedBack.push(stopping);
    }

    /** What {@link #next} waits for. */
    BlockingSubscriber<?> input() {
        return handedBack.isEmpty() ? client : handedBack.element().input();
    }

    /** Empty only once the whole upload has been given, and all that was handed back has proved sound. */
    Optional<ByteString> next() throws IOException {
        if (!handedBack.isEmpty()) {
            ByteString chunk = handedBack.element().takeBack();
            if (handedBack.element().hasReturnedAll()) {
                handedBack.pop().close();
            }
            return Optional.of(chunk);
        }
        Optional<ByteString> chunk = client.next(TIMEOUT);
        received += chunk.map(ByteString::size).orElse(0);
        if (received > limit) {
            throw new HttpError(413, "body: got " + received + " bytes or more, expected at most " + limit);
        }
        return chunk;
    }

    /** The client's connection is left to the listener, which still has an answer to send on it. */
    @Override
    public void close() {
        handedBack.forEach(UploadAttempt::close);
    }
}
