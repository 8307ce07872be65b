package io.evenkeel.transport.http;

import com.google.protobuf.ByteString;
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
