package io.evenkeel.app.cli.remote;

import com.google.common.base.Throwables;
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
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** The API of a running server. */
public final class RemoteApi implements ApiClient {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);
    private static final int MAX_ATTEMPTS = 5;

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
        if (credentials.tls()) {
            builder.sslContext(credentials.forHttps());
        }
        this.client = builder.build();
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

    /** A server that is short of memory for a moment says so with {@code Retry-After}. */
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
