package io.evenkeel.lab.observe;

import io.evenkeel.api.Endpoint;
import io.evenkeel.lab.harness.Repeater;
import io.evenkeel.lab.harness.Server;
import java.io.Closeable;
import java.time.Duration;
import java.util.Map;
import java.util.stream.IntStream;

/** Endpoints that exist only as reports. Their load follows the published weights, so the loop closes without traffic. */
final class ModelFleet implements Closeable {
    private static final double MEAN_RPS = 1000;
    private static final double CPU_PER_REQUEST = 0.0002;

    private final Server server;
    private final String service;
    private final double[] costs;
    private final Repeater reports;

    /** Endpoint N, counted from 1, is {@code web-N} at {@code 10.0.0.N:8080}. */
    ModelFleet(Server server, String service, double... costs) {
        this.server = server;
        this.service = service;
        this.costs = costs.clone();
        reports = new Repeater("reports of " + service, Duration.ofMillis(200), this::report);
    }

    private void report() {
        Map<String, Integer> weights = server.weights(service);
        server.report(IntStream.rangeClosed(1, costs.length)
                .mapToObj(n -> {
                    String address = "10.0.0." + n + ":8080";
                    double rps = MEAN_RPS * weights.getOrDefault(address, Endpoint.MEAN_WEIGHT) / Endpoint.MEAN_WEIGHT;
                    return Map.of(
                            "service",
                            service,
                            "address",
                            address,
                            "hostname",
                            "web-" + n,
                            "zone",
                            n % 2 == 1 ? "a" : "b",
                            "rps",
                            rps,
                            "cpu",
                            rps * costs[n - 1] * CPU_PER_REQUEST);
                })
                .toList());
    }

    @Override
    public void close() {
        reports.close();
    }
}
