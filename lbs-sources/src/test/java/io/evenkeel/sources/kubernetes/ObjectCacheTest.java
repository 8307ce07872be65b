package io.evenkeel.sources.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.fabric8.kubernetes.api.model.Service;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

final class ObjectCacheTest {
    private static final long MINUTE = Duration.ofMinutes(1).toNanos();
    private static final String BOOKMARK = """
            {"type": "BOOKMARK", "object": {"kind": "Service", "apiVersion": "v1", "metadata": {"resourceVersion": "7"}}}
            """;

    private final HttpServer http = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    private final BlockingQueue<HttpExchange> watches = new LinkedBlockingQueue<>();
    private final List<ApiServer.Feed<Service>> feeds = new ArrayList<>();
    private final ApiServer server;
    private final ObjectCache<Service, Service> cache;

    ObjectCacheTest(@TempDir Path folder) throws IOException {
        http.createContext("/", this::answer);
        http.start();
        Path file = Files.writeString(
                folder.resolve("config"), """
                current-context: c
                contexts: [{name: c, context: {cluster: c}}]
                clusters: [{name: c, cluster: {server: '127.0.0.1:%d'}}]
                """.formatted(http.getAddress().getPort()));
        server = ApiServer.fromKubeconfig("--kubeconfig", file);
        cache = new ObjectCache<>(this::newFeed, service -> service, (key, before, after) -> {}, () -> {}, task -> {});
        cache.supervise(0);
    }

    @AfterEach
    void stop() {
        cache.stop();
        server.close();
        http.stop(0);
    }

    @Test
    void bookmarksThatRepeatAVersionAreASignOfLifeAndSilenceIsNot() throws Exception {
        HttpExchange watch = watches.poll(1, TimeUnit.MINUTES);
        var informer = feeds.get(0).informer();

        for (int minute = 1; minute <= 10; minute++) {
            String last = informer.lastSyncResourceVersion();
            watch.getResponseBody().write(BOOKMARK.getBytes(UTF_8));
            watch.getResponseBody().flush();
            soon().untilAsserted(
                            () -> assertThat(informer.lastSyncResourceVersion()).isNotSameAs(last));
            cache.supervise(minute * MINUTE);
        }
        assertThat(feeds).hasSize(1);

        cache.supervise(10 * MINUTE + ObjectCache.MAX_SILENCE.toNanos());
        assertThat(feeds).hasSize(2);
    }

    @Test
    void soIsAWatchThatTheServerEndsOnTimeAndAcceptsAgain() throws Exception {
        HttpExchange watch = watches.poll(1, TimeUnit.MINUTES);
        // The client takes a watch that ends at once, and has said nothing, for refused.
        var informer = feeds.get(0).informer();
        String listed = informer.lastSyncResourceVersion();
        watch.getResponseBody().write(BOOKMARK.getBytes(UTF_8));
        watch.getResponseBody().flush();
        soon().untilAsserted(
                        () -> assertThat(informer.lastSyncResourceVersion()).isNotSameAs(listed));
        cache.supervise(0);
        long begun = feeds.get(0).watches().getAsLong();

        watch.close();
        soon().until(() -> feeds.get(0).watches().getAsLong() > begun);
        cache.supervise(2 * MINUTE);
        cache.supervise(4 * MINUTE);

        assertThat(feeds).hasSize(1);
        assertThat(watch.getRequestURI().getQuery()).contains("timeoutSeconds=120");
    }

    private ApiServer.Feed<Service> newFeed() {
        feeds.add(server.services("quiet"));
        return feeds.get(feeds.size() - 1);
    }

    private static ConditionFactory soon() {
        return await().pollInterval(Duration.ofMillis(10)).atMost(Duration.ofMinutes(1));
    }

    /** It has no WebSockets, so the client watches over plain HTTP. */
    private void answer(HttpExchange exchange) throws IOException {
        exchange.sendResponseHeaders(200, 0);
        if (exchange.getRequestURI().getQuery().contains("watch=true")
                && !exchange.getRequestHeaders().containsKey("Upgrade")) {
            exchange.getResponseBody().flush();
            watches.add(exchange);
        } else {
            exchange.getResponseBody()
                    .write("{\"metadata\": {\"resourceVersion\": \"7\"}, \"items\": []}".getBytes(UTF_8));
            exchange.close();
        }
    }
}
