package io.evenkeel.lab.performance.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.evenkeel.lab.harness.Lab;
import io.evenkeel.testkit.Authority;
import io.micrometer.core.instrument.LongTaskTimer;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;

/**
 * Many servers on loopback, with the page that Micrometer writes for a busy web service: the JVM's metrics, and a histogram for
 * each route and 2 statuses. All serve the same one, compressed beforehand, so that they cost little themselves.
 */
public final class MetricsPages implements Closeable {
    private final PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final List<Timer> requests = new ArrayList<>();
    private final List<DisposableServer> servers = new ArrayList<>();
    private final Path authority;
    private final Disposable traffic;
    private volatile byte[] page;

    public MetricsPages(Lab lab, int count, int routes, boolean tls) throws IOException {
        List.of(new JvmMemoryMetrics(), new JvmThreadMetrics(), new ProcessorMetrics(), new UptimeMetrics())
                .forEach(binder -> binder.bindTo(meters));
        LongTaskTimer.builder("http.server.requests.active").register(meters);
        Duration[] buckets =
                IntStream.range(0, 10).mapToObj(i -> Duration.ofMillis(5L << i)).toArray(Duration[]::new);
        for (int i = 0; i < 2 * routes; i++) {
            requests.add(Timer.builder("http.server.requests")
                    .tags("error", "none", "exception", "none", "method", "GET", "outcome", "SUCCESS")
                    .tags("status", i % 2 == 0 ? "200" : "404", "uri", "/api/v1/things-" + i / 2 + "/{id}")
                    .serviceLevelObjectives(buckets)
                    .register(meters));
        }
        page = next();
        traffic = Flux.interval(Duration.ofSeconds(1)).onBackpressureDrop().subscribe(second -> page = next());

        authority = lab.newPath("ca.pem");
        Path certificate = lab.newPath("server.pem");
        Path key = lab.newPath("server.key");
        new Authority(authority).issue("server", certificate, key, "localhost");
        SslContext context =
                SslContextBuilder.forServer(certificate.toFile(), key.toFile()).build();
        HttpServer plain = HttpServer.create()
                .handle((request, response) ->
                        response.header("Content-Encoding", "gzip").sendByteArray(Mono.just(page)));
        HttpServer server = tls ? plain.secure(spec -> spec.sslContext(context)) : plain;
        for (int i = 0; i < count; i++) {
            servers.add(server.host("127.1." + i / 250 + "." + (i % 250 + 1)).bindNow());
        }
    }

    public List<String> addresses() {
        return servers.stream()
                .map(server -> server.host() + ":" + server.port())
                .toList();
    }

    public Path authority() {
        return authority;
    }

    /** Before compression. */
    public int size() {
        return meters.scrape().length();
    }

    @Override
    public void close() {
        traffic.dispose();
        servers.forEach(DisposableServer::dispose);
    }

    private byte[] next() {
        requests.forEach(timer -> timer.record(Duration.ofNanos(System.nanoTime() % 100_000_000)));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream zip = new GZIPOutputStream(bytes)) {
            zip.write(meters.scrape().getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }
}
