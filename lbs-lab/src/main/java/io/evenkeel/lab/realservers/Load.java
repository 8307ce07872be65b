package io.evenkeel.lab.realservers;

import io.evenkeel.api.HostPort;
import java.io.Closeable;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;

/** Open-loop load on one cluster: evenly spaced requests, none of which waits for another. */
final class Load implements Closeable {
    static final int MOST_RATE = 200;
    static final Duration TIMEOUT = Duration.ofSeconds(2);

    /** Well above the rate times the timeout, which is the most that can be open. */
    private static final int CONNECTIONS = 1000;

    private final ConnectionProvider connections = ConnectionProvider.create("load", CONNECTIONS);
    private final AtomicLong failed = new AtomicLong();
    private final Disposable sending;

    Load(HostPort envoy, String cluster, int rate) {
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
        sending = Flux.interval(Duration.ofSeconds(1).dividedBy(rate))
                .onBackpressureBuffer()
                .flatMap(tick -> served, CONNECTIONS)
                .filter(ok -> !ok)
                .subscribe(failure -> failed.incrementAndGet());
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
