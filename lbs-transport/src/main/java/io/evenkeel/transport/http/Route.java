package io.evenkeel.transport.http;

import io.evenkeel.transport.access.Right;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * One operation of the HTTP API.
 *
 * @param path such as {@code /v1/services/{service}}; a segment in braces matches any one segment
 * @param right what the caller needs; null if no credentials are asked for
 * @param maxBody the largest body, in bytes; a larger one gets 413 before the handler runs
 * @param upload whether the body may be so large that a proxy should pass it on
 * @param threads where the handler runs; null for the listener's own
 */
public record Route(
        String method,
        String path,
        @Nullable Right right,
        int maxBody,
        boolean upload,
        Handler handler,
        @Nullable Executor threads) {
    public static Route open(String path, Handler handler) {
        return new Route("GET", path, null, 0, false, handler, null);
    }

    public static Route get(String path, Right right, Handler handler) {
        return new Route("GET", path, right, 0, false, handler, null);
    }

    public static Route post(String path, Right right, int maxBody, Handler handler) {
        return new Route("POST", path, right, maxBody, false, handler, null);
    }

    public static Route upload(String path, Right right, int maxBody, Handler handler) {
        return new Route("POST", path, right, maxBody, true, handler, null);
    }

    public static Route put(String path, Right right, Handler handler) {
        return new Route("PUT", path, right, 0, false, handler, null);
    }

    public static Route delete(String path, Right right, Handler handler) {
        return new Route("DELETE", path, right, 0, false, handler, null);
    }

    /** Gives it threads of its own, so that it never waits behind other routes. */
    public Route on(Executor own) {
        return new Route(method, path, right, maxBody, upload, handler, own);
    }

    /**
     * May block, for a bounded time. It refuses by throwing {@link HttpError}, or an {@code InvalidValueException} for a
     * 400 that names the field.
     */
    @FunctionalInterface
    public interface Handler {
        ApiResponse handle(ApiRequest request);
    }
}
