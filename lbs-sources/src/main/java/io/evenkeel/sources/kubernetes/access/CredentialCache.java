package io.evenkeel.sources.kubernetes.access;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.time.Instant;
import okhttp3.Interceptor;
import okhttp3.Request;
import okhttp3.Response;
import org.jspecify.annotations.Nullable;

/**
 * Gives each request its credential, which is kept until it expires or is refused. It runs on the request's own thread, so a
 * slow plugin holds up nothing else. The monitor makes requests share one run.
 */
final class CredentialCache implements Interceptor {
    /** Requests that waited for a run that failed do not each start another. */
    private static final Duration FAILURE_LIFETIME = Duration.ofSeconds(1);

    interface Loader {
        ApiCredential load() throws IOException;
    }

    private final Loader loader;
    private @Nullable ApiCredential cached;
    private @Nullable String failure;
    private long failedAt;

    CredentialCache(Loader loader) {
        this.loader = loader;
    }

    @Override
    public Response intercept(Chain chain) throws IOException {
        ApiCredential credential = get();
        Request request = chain.request();
        Response response = chain.proceed(request.newBuilder()
                .headers(request.headers()
                        .newBuilder()
                        .addAll(credential.headers())
                        .build())
                .build());
        if (response.code() == HttpURLConnection.HTTP_UNAUTHORIZED) {
            forget(credential);
        }
        return response;
    }

    synchronized ApiCredential get() throws IOException {
        if (cached != null && Instant.now().isBefore(cached.expires())) {
            return cached;
        }
        if (failure == null || System.nanoTime() - failedAt > FAILURE_LIFETIME.toNanos()) {
            try {
                cached = loader.load();
                failure = null;
                return cached;
            } catch (IOException e) {
                failure = (e instanceof UnusableFieldException ? "expected " : "") + e.getMessage();
                failedAt = System.nanoTime();
            }
        }
        throw new IOException(failure);
    }

    private synchronized void forget(ApiCredential refused) {
        if (refused.equals(cached)) {
            cached = null;
        }
    }
}
