package io.evenkeel.lab.realservers;

import io.evenkeel.api.HostPort;
import java.io.Closeable;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;

/** Open-loop load on one cluster: no request waits for another. */
final class Load implements Closeable {
    static final int MOST_RATE = 200;
    static final Duration TIMEOUT = Duration.ofSeconds(2);

    /** Well above the rate times the timeout, which is the most that can be open. */
    private static final int CONNECTIONS = 1000;

    private final ConnectionProvider connections = ConnectionProvider.create("load", CONNECTIONS);
    private final AtomicLong failed = new AtomicLong();
    private final Disposable sending;

    Load(HostPort envoy, String cluster, int rate) {
        this(envoy, cluster, Flux.interval(Duration.ofSeconds(1).dividedBy(rate)));
    }

    private Load(HostPort envoy, String cluster, Flux<?> ticks) {
        Mono<Boolean> served = HttpClient.create(connections)
                .host(envoy.host())
                .port(envoy.port())
                .disableRetry(true)
                .headers(headers -> headers.set("Host", cluster))
                .get()
                .uri("/")
                .responseSingle((response, body) ->
                        body.then(Mono.just(response.status().code() == 200)))
                .timeout(TIMEOUT)
                .onErrorReturn(false);
        sending = ticks.onBackpressureBuffer()
                .flatMap(tick -> served, CONNECTIONS)
                .filter(ok -> !ok)
                .subscribe(failure -> failed.incrementAndGet());
    }

    /** Not evenly spaced, but as independent callers would send them. */
    static Load atRandom(HostPort envoy, String cluster, int rate) {
        return new Load(
                envoy,
                cluster,
                Flux.interval(Duration.ofMillis(1))
                        .filter(tick -> ThreadLocalRandom.current().nextInt(1000) < rate));
    }

    /** The requests a second that a server answers while it always has this many open, after as long again to warm up. */
    static double flood(HostPort server, int open, Duration time) {
        Mono<Integer> call = HttpClient.create(ConnectionProvider.newConnection())
                .host(server.host())
                .port(server.port())
                .get()
                .uri("/")
                .responseSingle((response, body) ->
                        body.then(Mono.just(response.status().code())));
        Long answered = Flux.range(0, open)
                .flatMap(caller -> call.repeat())
                .filter(status -> status == 200)
                .skip(time)
                .take(time.multipliedBy(2))
                .count()
                .block();
        return Objects.requireNonNull(answered) * 1e3 / (double) time.toMillis();
    }

    /** The requests that have failed or timed out since the last call. */
    long takeFailed() {
        return failed.getAndSet(0);
    }

    @Override
    public void close() {
        sending.dispose();
        connections.dispose();
    }
}
