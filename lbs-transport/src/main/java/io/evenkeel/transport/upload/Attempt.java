package io.evenkeel.transport.upload;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.protobuf.ByteString;
import io.evenkeel.transport.http.Response;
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
 * The proxy's end of the {@link Protocol} with one server. Of the bytes that it sends it keeps only a digest. It speaks
 * through Netty's codec, because HTTP clients let nobody end a request on seeing the head of its response.
 */
final class Attempt implements AutoCloseable {
    private static final Duration TO_ACCEPT = Duration.ofSeconds(5);

    /** Under the five minutes that the commands wait. */
    private static final Duration TO_ANSWER = Duration.ofMinutes(4);

    private static final Duration TO_READ = Duration.ofSeconds(30);

    /** The answer to a restore has a diff for each service, so it may be as large as a backup. */
    private static final int MAX_ANSWER_BYTES = 256 << 20;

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
    private final Pull<Part> parts = new Pull<>();
    private final Hasher sent = Hashing.sha256().newHasher();
    private final Hasher returned = Hashing.sha256().newHasher();
    private long outstanding;
    private boolean returnedAll;
    private boolean complete;

    Attempt(UploadTarget server, Connection connection) {
        this.server = server;
        this.connection = connection.addHandlerLast(new HttpClientCodec());
        connection.inbound().receiveObject().map(Part::of).subscribe(parts);
    }

    /** Returns once the server has asked for the body. */
    void offer(HttpRequest request) throws IOException {
        write(request);
        int status = head(TO_ACCEPT).status().code();
        if (status != 100 || !part(TO_ACCEPT).last()) {
            throw new IOException("it answered " + status);
        }
    }

    /** Returns the server's answer, or nothing if it hands the upload back, to be read with {@link #takeBack}. */
    Optional<Response> send(Unsent upload) throws IOException {
        while (!complete && !parts.isReady()) {
            parts.awaitEither(upload.input(), Unsent.PATIENCE);
            if (!parts.isReady()) {
                forward(upload.next());
            }
        }
        HttpResponse head = head(TO_ANSWER);
        if (!server.name().equals(head.headers().get(Protocol.SERVER))) {
            throw new IOException("something other than that server answered");
        }
        if (head.status().code() != Protocol.PARTIAL_POST) {
            String type = head.headers().get(HttpHeaderNames.CONTENT_TYPE, "application/json");
            return Optional.of(Response.of(head.status().code(), type, answer()));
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

    Pull<?> input() {
        return parts;
    }

    /** The next of the bytes that are handed back. */
    ByteString takeBack() throws IOException {
        Part part = part(TO_READ);
        part.bytes().asReadOnlyByteBufferList().forEach(returned::putBytes);
        outstanding -= part.bytes().size();
        if (outstanding < 0 || (part.last() && !returned.hash().equals(sent.hash()))) {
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
            outstanding += chunk.get().size();
            write(new DefaultHttpContent(Unpooled.wrappedBuffer(chunk.get().asReadOnlyByteBuffer())));
        }
    }

    /** A write that fails closes the connection. The next read tells of that, after any answer that came before. */
    private void write(Object message) throws IOException {
        ChannelFuture write = connection.channel().writeAndFlush(message);
        if (!write.awaitUninterruptibly(TO_READ.toMillis())) {
            throw new IOException("it has stopped reading");
        }
        if (!write.isSuccess()) {
            close();
        }
    }

    private HttpResponse head(Duration patience) throws IOException {
        HttpResponse head = part(patience).head();
        if (head == null) {
            throw new IOException("its answer is not HTTP");
        }
        return head;
    }

    private ByteString answer() throws IOException {
        ByteString body = ByteString.EMPTY;
        Part part;
        do {
            part = part(TO_READ);
            body = body.concat(part.bytes());
            if (body.size() > MAX_ANSWER_BYTES) {
                throw new IOException("its answer is too large");
            }
        } while (!part.last());
        return body;
    }

    private Part part(Duration patience) throws IOException {
        return parts.next(patience).orElseThrow(() -> new IOException("a server closed its connection"));
    }
}
