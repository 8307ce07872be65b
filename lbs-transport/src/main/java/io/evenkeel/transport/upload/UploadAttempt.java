package io.evenkeel.transport.upload;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.protobuf.ByteString;
import io.evenkeel.api.memory.NoRoomException;
import io.evenkeel.api.memory.Reservation;
import io.evenkeel.transport.http.ApiResponse;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.LastHttpContent;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import reactor.netty.Connection;

/**
 * The proxy's end of the {@link UploadProtocol} with one server. Of the bytes that it sends it keeps only a digest. It speaks
 * through Netty's codec, because HTTP clients let nobody end a request on seeing the head of its response.
 */
final class UploadAttempt implements AutoCloseable {
    private static final Duration ACCEPT_TIMEOUT = Duration.ofSeconds(5);

    /** Under the five minutes that the commands wait. */
    private static final Duration ANSWER_TIMEOUT = Duration.ofMinutes(4);

    private static final Duration READ_TIMEOUT = Duration.ofSeconds(30);

    /** One piece of a response, copied out of Netty's buffers. */
    private record Part(@Nullable HttpResponse head, ByteString bytes, boolean last) {
        static Part of(Object message) {
            return new Part(
                    message instanceof HttpResponse head ? head : null,
                    message instanceof HttpContent content
                            ? ByteString.copyFrom(content.content().nioBuffer())
                            : ByteString.EMPTY,
                    message instanceof LastHttpContent);
        }
    }

    private final UploadTarget server;
    private final Connection connection;
    private final BlockingSubscriber<Part> parts = new BlockingSubscriber<>();
    private final Hasher sent = Hashing.sha256().newHasher();
    private final Hasher returned = Hashing.sha256().newHasher();
    private long unreturned;
    private boolean returnedAll;
    private boolean complete;

    UploadAttempt(UploadTarget server, Connection connection) {
        this.server = server;
        this.connection = connection.addHandlerLast(new HttpClientCodec());
        connection.inbound().receiveObject().map(Part::of).subscribe(parts);
    }

    /** Returns once the server has asked for the body. */
    void offer(HttpRequest request) throws IOException {
        write(request);
        int status = head(ACCEPT_TIMEOUT).status().code();
        if (status != 100 || !part(ACCEPT_TIMEOUT).last()) {
            throw new IOException("it answered " + status);
        }
    }

    /** Returns the server's answer, or nothing if it hands the upload back, to be read with {@link #takeBack}. */
    Optional<ApiResponse> send(UnsentBytes upload) throws IOException {
        while (!complete && !parts.isReady()) {
            parts.awaitEither(upload.input(), UnsentBytes.TIMEOUT);
            if (!parts.isReady()) {
                forward(upload.next());
            }
        }
        HttpResponse head = head(ANSWER_TIMEOUT);
        if (!server.name().equals(head.headers().get(UploadProtocol.SERVER))) {
            throw new IOException("something other than that server answered");
        }
        if (head.status().code() != UploadProtocol.PARTIAL_POST) {
            String type = head.headers().get(HttpHeaderNames.CONTENT_TYPE, "application/json");
            return Optional.of(ApiResponse.of(head.status().code(), type, answer()));
        }
        if (!complete) {
            write(LastHttpContent.EMPTY_LAST_CONTENT);
        }
        return Optional.empty();
    }

    /** Whether the server was sent the whole upload, and so may have applied it. */
    boolean isComplete() {
        return complete;
    }

    BlockingSubscriber<?> input() {
        return parts;
    }

    /** The next of the bytes that are handed back. */
    ByteString takeBack() throws IOException {
        Part part = part(READ_TIMEOUT);
        part.bytes().asReadOnlyByteBufferList().forEach(returned::putBytes);
        unreturned -= part.bytes().size();
        if (unreturned < 0 || (part.last() && !returned.hash().equals(sent.hash()))) {
            throw new IOException("a server handed back other bytes than it was sent");
        }
        returnedAll = part.last();
        return part.bytes();
    }

    /** Whether all that was sent has come back unchanged. */
    boolean hasReturnedAll() {
        return returnedAll;
    }

    /** A request that has not ended is cut off, which no server takes for a whole one. */
    @Override
    public void close() {
        connection.dispose();
    }

    private void forward(Optional<ByteString> chunk) throws IOException {
        if (chunk.isEmpty()) {
            complete = true;
            write(LastHttpContent.EMPTY_LAST_CONTENT);
        } else if (!chunk.get().isEmpty()) {
            chunk.get().asReadOnlyByteBufferList().forEach(sent::putBytes);
            unreturned += chunk.get().size();
            write(new DefaultHttpContent(Unpooled.wrappedBuffer(chunk.get().asReadOnlyByteBuffer())));
        }
    }

    /** A write that fails closes the connection. The next read tells of that, after any answer that came before. */
    private void write(Object message) throws IOException {
        ChannelFuture write = connection.channel().writeAndFlush(message);
        if (!write.awaitUninterruptibly(READ_TIMEOUT.toMillis())) {
            throw new IOException("it has stopped reading");
        }
        if (!write.isSuccess()) {
            close();
        }
    }

    private HttpResponse head(Duration timeout) throws IOException {
        HttpResponse head = part(timeout).head();
        if (head == null) {
            throw new IOException("its answer is not HTTP");
        }
        return head;
    }

    /** The answer to a restore has a diff for each service, so it may be as large as a backup. */
    private ByteString answer() throws IOException {
        ByteString body = ByteString.EMPTY;
        Part part;
        do {
            part = part(READ_TIMEOUT);
            try {
                Reservation.current().grow(part.bytes().size());
            } catch (NoRoomException e) {
                throw new IOException("this proxy has no room for the answer: " + e.getMessage(), e);
            }
            body = body.concat(part.bytes());
        } while (!part.last());
        return body;
    }

    private Part part(Duration timeout) throws IOException {
        return parts.next(timeout).orElseThrow(() -> new IOException("a server closed its connection"));
    }
}
