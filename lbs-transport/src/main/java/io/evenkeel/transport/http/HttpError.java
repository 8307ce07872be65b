package io.evenkeel.transport.http;

/** Ends a request with a status and {@code {"error": message}}. The message gives the cause and the remedy. */
public final class HttpError extends RuntimeException {
    final transient ApiResponse response;

    public HttpError(int status, String message) {
        this(ApiResponse.error(status, message));
    }

    HttpError(ApiResponse response) {
        super(response.body().toStringUtf8(), null, false, false);
        this.response = response;
    }
}
