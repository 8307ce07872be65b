package io.evenkeel.lab.observe;

import io.evenkeel.api.Endpoint;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Repeater;
import io.evenkeel.lab.harness.Server;
import java.io.Closeable;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;

/** Endpoints that exist only as reports. Their load follows the published weights, so the loop closes without traffic. */
final class ModelFleet implements Closeable {
    private static final double MEAN_RPS = 1000;
    private static final double CPU_PER_REQUEST = 0.0002;

    private final Server server;
    private final String service;
    private final boolean reportsRps;
    private final Repeater reports;
    private volatile double[] costs;
    private volatile Map<Integer, Double> errorRates = Map.of();
    private volatile boolean reportsInflight;
    private volatile double demand = 1;

    /** Endpoint N, counted from 1, is {@code web-N} at {@code 10.0.0.N:8080}. At the mean weight, a cost of 1 is 20% CPU. */
    ModelFleet(Server server, String service, double... costs) {
        this(server, service, true, costs);
    }

    private ModelFleet(Server server, String service, boolean reportsRps, double[] costs) {
        this.server = server;
        this.service = service;
        this.reportsRps = reportsRps;
        this.costs = costs.clone();
        reports = new Repeater("reports of " + service, Duration.ofMillis(250), this::report);
    }

    /** Six endpoints that report only CPU, at about 50%. */
    static ModelFleet cpuAlone(Server server, String service) {
        return new ModelFleet(server, service, false, new double[] {2.3, 2.4, 2.5, 2.5, 2.6, 2.7});
    }

    /** Waits for 25 rounds, and then cuts the CPU of endpoint N to a third. */
    void settleAndStall(int n) {
        Lab.await("25 rounds")
                .until(() -> Http.json(Http.get(server.http(), "/v1/status/" + service)
                                        .body())
                                .at("/history/time")
                                .size()
                        >= 25);
        double[] stalled = costs.clone();
        stalled[n - 1] /= 3;
        costs = stalled;
    }

    /** From now on all report their errors, and endpoint N fails this fraction of its requests. */
    void fail(int n, double rate) {
        errorRates = Map.of(n, rate);
    }

    /** As a multiple of what it was at first. */
    void demand(double factor) {
        demand = factor;
    }

    void reportInflight() {
        reportsInflight = true;
    }

    private void report() {
        Map<String, Integer> weights = server.weights(service);
        server.report(IntStream.rangeClosed(1, costs.length)
                .mapToObj(n -> report(n, weights))
                .toList());
    }

    private Map<String, Object> report(int n, Map<String, Integer> weights) {
        String address = "10.0.0." + n + ":8080";
        double rps = demand * MEAN_RPS * weights.getOrDefault(address, Endpoint.MEAN_WEIGHT) / Endpoint.MEAN_WEIGHT;
        Map<String, Object> report = new HashMap<>(
                Map.of("service", service, "address", address, "hostname", "web-" + n, "zone", n % 2 == 1 ? "a" : "b"));
        report.put("cpu", rps * costs[n - 1] * CPU_PER_REQUEST);
        if (reportsRps) {
            report.put("rps", rps);
        }
        if (!errorRates.isEmpty()) {
            report.put("eps", rps * errorRates.getOrDefault(n, 0.0));
        }
        if (reportsInflight) {
            report.put("inflight", rps * costs[n - 1] / 100);
        }
        return report;
    }

    @Override
    public void close() {
        reports.close();
    }
}
