package io.evenkeel.transport.http;

import com.google.common.base.Throwables;
import com.google.protobuf.ByteString;
import io.evenkeel.api.memory.NoRoomException;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A whole response. */
public record ApiResponse(int status, Map<String, String> headers, ByteString body) {
    public ApiResponse {
        headers = Map.copyOf(headers);
    }

    public static ApiResponse of(int status, String contentType, ByteString body) {
        return new ApiResponse(status, Map.of("Content-Type", contentType), body);
    }

    /** Writes {@code value} with {@link Json#MAPPER}. */
    public static ApiResponse json(int status, Object value) {
        return of(status, "application/json", ByteString.copyFromUtf8(Json.write(value) + "\n"));
    }

    /**
     * A 200 whose size follows the fleet's. It is counted as it is written, and ends in a {@link NoRoomException} if it does
     * not fit. So it is not for a request that has changed something.
     */
    public static ApiResponse listing(String contentType, BodyWriter writer) {
        CountedOutput body = new CountedOutput();
        try {
            writer.writeTo(body);
        } catch (IOException e) {
            // Jackson wraps what its stream throws.
            Throwables.throwIfInstanceOf(Throwables.getRootCause(e), NoRoomException.class);
            throw new UncheckedIOException(e);
        }
        return of(200, contentType, body.toByteString());
    }

    /** The same, written with {@link Json#MAPPER}. */
    public static ApiResponse listing(Object value) {
        return listing("application/json", body -> {
            Json.MAPPER.writeValue(body, value);
            body.write('\n');
        });
    }

    @FunctionalInterface
    public interface BodyWriter {
        void writeTo(OutputStream body) throws IOException;
    }

    /** The message gives the cause and the remedy. */
    public static ApiResponse error(int status, @Nullable String message) {
        return json(status, Map.of("error", String.valueOf(message)));
    }

    public static ApiResponse text(int status, String text) {
        return of(status, "text/plain; charset=utf-8", ByteString.copyFromUtf8(text));
    }

    public ApiResponse withHeader(String name, String value) {
        Map<String, String> more = new HashMap<>(headers);
        more.put(name, value);
        return new ApiResponse(status, more, body);
    }
}
