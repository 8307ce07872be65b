package io.evenkeel.sources.kubernetes;

import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** The body of one answer, which fabric8 would take in at any size, and wait for for ever. */
final class BoundedBody {
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    private final int most;

    BoundedBody(int most) {
        this.most = most;
    }

    /** Returns the status. The headers have {@code patience} to come in, and then so has the body. */
    int read(HttpClient http, HttpRequest request, Duration patience) throws IOException {
        try {
            HttpResponse<AsyncBody> response =
                    http.consumeBytes(request, this::take).get(patience.toMillis(), TimeUnit.MILLISECONDS);
            try {
                response.body().consume();
                response.body().done().get(patience.toMillis(), TimeUnit.MILLISECONDS);
                return response.code();
            } finally {
                response.body().cancel();
            }
        } catch (ExecutionException e) {
            throw new IOException(e);
        } catch (TimeoutException e) {
            throw new InterruptedIOException("no answer");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted");
        }
    }

    InputStream stream() {
        return new ByteArrayInputStream(bytes.toByteArray());
    }

    private void take(List<ByteBuffer> buffers, AsyncBody body) throws IOException {
        for (ByteBuffer buffer : buffers) {
            if (bytes.size() + buffer.remaining() > most) {
                throw new IOException("its answer is over " + (most >> 20) + " MiB");
            }
            byte[] part = new byte[buffer.remaining()];
            buffer.get(part);
            bytes.writeBytes(part);
        }
        body.consume();
    }
}
