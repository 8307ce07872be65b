package io.evenkeel.lab.harness;

import java.io.Closeable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Reports the load of backends that differ in speed. The calls are real and counted; the CPU figure is their rate times
 * a cost, so that it does not depend on what else the machine is doing.
 */
public final class Reporter implements Closeable {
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

    /** Each cost is the CPU seconds that one call takes on that backend. */
    public static Reporter start(
            Lab lab, Server server, String service, List<Backend> backends, double[] costs, Duration period) {
        return lab.own(new Reporter(server, service, backends, costs, period));
    }

    private void report() {
        long now = System.nanoTime();
        double seconds = (now - reportedAt) / 1e9;
        reportedAt = now;
        List<Map<String, Object>> batch = new ArrayList<>();
        for (int i = 0; i < backends.size(); i++) {
            Backend backend = backends.get(i);
            long calls = backend.calls();
            double rps = (calls - reportedCalls[i]) / seconds;
            reportedCalls[i] = calls;
            batch.add(Map.of("service", service, "address", backend.address(), "rps", rps, "cpu", rps * costs[i]));
        }
        server.report(batch);
    }

    @Override
    public void close() {
        reports.close();
    }
}
