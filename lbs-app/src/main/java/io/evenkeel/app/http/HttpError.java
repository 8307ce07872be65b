package io.evenkeel.app.http;

import java.util.Map;

/** Ends a request with a status and {@code {"error": message}}. The message gives the cause and the remedy. */
public final class HttpError extends RuntimeException {
    private final int status;

    public HttpError(int status, String message) {
        super(message, null, false, false);
        this.status = status;
    }

    public Response response() {
        return Response.json(status, Map.of("error", String.valueOf(getMessage())));
    }
}
