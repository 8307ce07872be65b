package io.evenkeel.app.cli.remote;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Throwables;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.ByteString;
import io.evenkeel.api.HostPort;
import io.evenkeel.transport.access.Credentials;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.process.Failure;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;

/** The API of a running server. */
public final class RemoteApi implements ApiClient {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);
    private static final int MAX_ATTEMPTS = 5;

    /** How long an answer may take before the server is probed, and how long the probe may. */
    private static final Duration PROBE_AFTER = Duration.ofSeconds(2);

    private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(3);

    private final String origin;
    private final HttpClient client;
    private final Credentials credentials;
    private final Duration timeout;

    public RemoteApi(HostPort server, Credentials credentials, Duration timeout) {
        this.timeout = timeout;
        this.origin = (credentials.tls() ? "https://" : "http://") + server;
        this.credentials = credentials;
        HttpClient.Builder builder =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(CONNECT_TIMEOUT);
        this.client = builder.sslContext(credentials.tls() ? credentials.forHttps() : trustingNobody())
                .build();
    }

    /** The client insists on a context. The default one parses every authority's certificate, which takes longer than a command. */
    private static SSLContext trustingNobody() {
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(new KeyManager[0], new TrustManager[0], null);
            return context;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this JVM has no TLS", e);
        }
    }

    @Override
    public ApiResponse send(String method, String uri, ByteString body) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(origin + uri))
                .timeout(timeout)
                .method(method, HttpRequest.BodyPublishers.ofByteArray(body.toByteArray()));
        credentials.authorization().ifPresent(value -> request.header("Authorization", value));
        try {
            HttpResponse<byte[]> response = sendWhenThereIsRoom(request.build());
            return ApiResponse.of(
                    response.statusCode(),
                    response.headers().firstValue("Content-Type").orElse(""),
                    ByteString.copyFrom(response.body()));
        } catch (ConnectException e) {
            throw new Failure(
                    "nothing answers at " + origin + "; start `evenkeel serve`, or name a server with --http", e);
        } catch (HttpTimeoutException e) {
            throw new Failure(
                    origin + " did not answer in time; it may be frozen or cut off, so name another server with --http",
                    e);
        } catch (IOException e) {
            throw new Failure(
                    "cannot ask " + origin + ": " + Throwables.getRootCause(e).getMessage()
                            + "; check --http, and --tls-ca if the server uses TLS",
                    e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new Failure("interrupted while asking " + origin, e);
        }
    }

    /** Like {@link #get}, but while it waits it asks {@code /healthz}, which a server that runs answers at once. */
    JsonNode getWhileAlive(String uri) {
        FutureTask<JsonNode> answer = new FutureTask<>(() -> get(uri));
        Thread asking = new Thread(answer, "ask");
        asking.setDaemon(true);
        asking.start();
        try {
            while (true) {
                try {
                    return Objects.requireNonNull(Uninterruptibles.getUninterruptibly(answer, PROBE_AFTER));
                } catch (TimeoutException e) {
                    if (hangs() && !answer.isDone()) {
                        throw new Failure(
                                origin
                                        + " does not answer, even at /healthz; it is frozen or cut off, so name another server with --http",
                                e);
                    }
                }
            }
        } catch (ExecutionException e) {
            Throwables.throwIfUnchecked(Objects.requireNonNullElse(e.getCause(), e));
            throw new IllegalStateException(e);
        } finally {
            answer.cancel(true);
        }
    }

    private boolean hangs() {
        HttpRequest probe = HttpRequest.newBuilder(URI.create(origin + "/healthz"))
                .timeout(PROBE_TIMEOUT)
                .build();
        return client.sendAsync(probe, HttpResponse.BodyHandlers.discarding())
                .handle((response, failure) -> failure != null && failure.getCause() instanceof HttpTimeoutException)
                .join();
    }

    /** A server that is short of memory for a moment, or is being replaced, says so with {@code Retry-After}. */
    private HttpResponse<byte[]> sendWhenThereIsRoom(HttpRequest request) throws IOException, InterruptedException {
        for (int attempt = 1; ; attempt++) {
            HttpResponse<byte[]> response = client.send(request, HttpResponse.BodyHandlers.ofByteArray());
            if (attempt == MAX_ATTEMPTS
                    || response.headers().firstValue("Retry-After").isEmpty()) {
                return response;
            }
            // Those that were refused together must not come back together.
            Thread.sleep(ThreadLocalRandom.current().nextLong(1000, 2000));
        }
    }
}
