package io.evenkeel.transport.http;

import java.util.Map;

/** Ends a request with a status and {@code {"error": message}}. The message gives the cause and the remedy. */
public final class HttpError extends RuntimeException {
    private final int status;
    private final Map<String, String> headers;

    public HttpError(int status, String message) {
        this(status, message, Map.of());
    }

    HttpError(int status, String message, Map<String, String> headers) {
        super(message, null, false, false);
        this.status = status;
        this.headers = headers;
    }

    public ApiResponse response() {
        ApiResponse response = ApiResponse.json(status, Map.of("error", String.valueOf(getMessage())));
        for (Map.Entry<String, String> header : headers.entrySet()) {
            response = response.withHeader(header.getKey(), header.getValue());
        }
        return response;
    }
}
