package io.evenkeel.lab.affinity;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.math.Quantiles;
import io.evenkeel.lab.affinity.PromptTrace.Request;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.performance.Usage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import reactor.core.publisher.Mono;
import reactor.netty.http.client.HttpClient;

/** One way of routing prompts, with gateways and servers of its own, and what its callers saw. Safe for several threads. */
final class Entrant {
    /**
     * @param hitRate the fraction of the prompts' tokens that were cached
     * @param maxOverAvg of the servers' mean requests in flight
     * @param cpuMillis of all its gateways, for each request
     */
    record Result(double hitRate, double p50, double p90, double maxOverAvg, double cpuMillis, int failed) {}

    final String title;
    final PromptText api;
    final List<ModelServer> servers;
    final List<Gateway> gateways;

    private final String host;
    private final AtomicInteger open = new AtomicInteger();
    private final AtomicInteger sent = new AtomicInteger();
    private final AtomicInteger failed = new AtomicInteger();
    private final List<Double> firstTokens = new ArrayList<>();
    private final double[] secondsInFlight;
    private Duration cpuAtStart = Duration.ZERO;
    private double cached;
    private double tokens;

    Entrant(String title, PromptText api, String host, List<ModelServer> servers, List<Gateway> gateways) {
        this.title = title;
        this.api = api;
        this.host = host;
        this.servers = servers;
        this.gateways = gateways;
        secondsInFlight = new double[servers.size()];
    }

    void awaitReady() {
        gateways.forEach(gateway -> gateway.awaitReady().run());
        cpuAtStart = cpu();
    }

    /** Gateways take turns, as they would behind a load balancer that knows nothing of prompts. */
    void send(HttpClient http, byte[] body, int index, PromptTrace trace, TraceClock clock) {
        Gateway gateway = gateways.get(sent.getAndIncrement() % gateways.size());
        TraceClock.Delivery delivery = new TraceClock.Delivery(title, index);
        clock.sent(delivery);
        open.incrementAndGet();
        var unused = http.headers(headers -> headers.set("Host", host).set("Content-Type", "application/json"))
                .post()
                .uri("http://" + gateway.address() + api.path)
                .send((head, out) -> out.sendByteArray(Mono.just(body)))
                .responseContent()
                .aggregate()
                .asString()
                .timeout(Lab.PATIENCE.multipliedBy(5))
                .doOnNext(answer -> record(trace, trace.requests().get(index), answer))
                .doFinally(end -> {
                    clock.ended(delivery);
                    open.decrementAndGet();
                })
                .subscribe(answer -> {}, error -> failed.incrementAndGet());
    }

    boolean isDone() {
        return open.get() == 0;
    }

    synchronized Result result() {
        if (firstTokens.isEmpty()) {
            throw new IllegalStateException(title + " answered no request");
        }
        return new Result(
                cached / tokens,
                Quantiles.median().compute(firstTokens),
                Quantiles.percentiles().index(90).compute(firstTokens),
                Arrays.stream(secondsInFlight).max().orElseThrow()
                        / Arrays.stream(secondsInFlight).average().orElseThrow(),
                cpu().minus(cpuAtStart).toNanos() / 1e6 / sent.get(),
                failed.get());
    }

    /** Throws unless the answer is a model server's. */
    private synchronized void record(PromptTrace trace, Request request, String answer) {
        List<JsonNode> events = answer.lines()
                .filter(line -> line.startsWith("data: {"))
                .map(line -> Http.json(line.substring("data:".length())))
                .toList();
        JsonNode first = events.get(0);
        if (trace.isMeasured(request)) {
            cached += first.required("cached").asInt();
            tokens += request.inputTokens();
            firstTokens.add(first.required("after").asDouble());
            secondsInFlight[first.required("server").asInt()] +=
                    events.get(1).required("after").asDouble();
        }
    }

    private Duration cpu() {
        return gateways.stream()
                .map(gateway -> new Usage(gateway.program().pid()).cpu())
                .reduce(Duration.ZERO, Duration::plus);
    }
}
