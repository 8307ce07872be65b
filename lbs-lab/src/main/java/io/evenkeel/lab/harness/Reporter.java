package io.evenkeel.lab.harness;

import java.io.Closeable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Reports the load of backends that differ in speed. The calls are real and counted. The CPU figure is their number times
 * a cost, scaled so that the fleet is half busy, and so depends neither on the machine's speed nor on what else it is doing.
 */
public final class Reporter implements Closeable {
    private static final double MEAN_CPU = 0.5;

    private final Server server;
    private final String service;
    private final List<Backend> backends;
    private final double[] costs;
    private final long[] reportedCalls;
    private final Repeater reports;
    private long reportedAt = System.nanoTime();

    private Reporter(Server server, String service, List<Backend> backends, double[] costs, Duration period) {
        this.server = server;
        this.service = service;
        this.backends = backends;
        this.costs = costs.clone();
        this.reportedCalls = backends.stream().mapToLong(Backend::calls).toArray();
        this.reports = new Repeater("reports of " + service, period, this::report);
    }

    /** Each cost is what one call takes on that backend, relative to the others. */
    public static Reporter start(
            Lab lab, Server server, String service, List<Backend> backends, double[] costs, Duration period) {
        return lab.own(new Reporter(server, service, backends, costs, period));
    }

    private void report() {
        long now = System.nanoTime();
        double seconds = (now - reportedAt) / 1e9;
        reportedAt = now;
        double[] rps = new double[backends.size()];
        double work = 0;
        for (int i = 0; i < rps.length; i++) {
            long calls = backends.get(i).calls();
            rps[i] = (calls - reportedCalls[i]) / seconds;
            reportedCalls[i] = calls;
            work += rps[i] * costs[i];
        }
        List<Map<String, Object>> batch = new ArrayList<>();
        for (int i = 0; i < rps.length; i++) {
            double cpu = work > 0 ? MEAN_CPU * rps.length * rps[i] * costs[i] / work : 0;
            batch.add(Map.of("service", service, "address", backends.get(i).address(), "rps", rps[i], "cpu", cpu));
        }
        server.report(batch);
    }

    @Override
    public void close() {
        reports.close();
    }
}
