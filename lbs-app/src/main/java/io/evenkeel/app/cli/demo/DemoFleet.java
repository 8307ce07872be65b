package io.evenkeel.app.cli.demo;

import io.evenkeel.api.HostPort;
import io.evenkeel.proto.v1.LoadReport;
import io.evenkeel.proto.v1.LoadReportingGrpc;
import io.evenkeel.proto.v1.ReportBatch;
import io.evenkeel.transport.process.Failure;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.NettyChannelBuilder;
import java.io.Closeable;
import java.time.Duration;
import java.util.List;

/** The backends of one service, and their reports to the control plane. They join the service by reporting. */
final class DemoFleet implements Closeable {
    private static final Duration REPORT_TIMEOUT = Duration.ofSeconds(15);

    private final String service;
    private final List<DemoBackend> backends;
    private final ManagedChannel proxy;
    private FleetUsage reported;
    private boolean reportsLoad;

    DemoFleet(String service, List<DemoBackend> backends, HostPort reports) {
        this.service = service;
        this.backends = List.copyOf(backends);
        this.proxy = NettyChannelBuilder.forAddress(reports.host(), reports.port())
                .usePlaintext()
                .build();
        this.reported = read();
    }

    List<DemoBackend> backends() {
        return backends;
    }

    /** Until now its reports were heartbeats, because the load of a JVM that is starting means nothing. */
    void reportLoad() {
        reportsLoad = true;
    }

    /** Reads every backend's counters, and reports what each has used since the last time. Returns the reading. */
    FleetUsage report() {
        FleetUsage now = read();
        FleetUsage recent = now.since(reported);
        reported = now;
        ReportBatch.Builder batch = ReportBatch.newBuilder();
        for (int i = 0; i < backends.size(); i++) {
            LoadReport.Builder report = LoadReport.newBuilder()
                    .setService(service)
                    .setAddress(backends.get(i).address().toString())
                    .setHostname("backend-" + (i + 1))
                    .setZone(i % 2 == 0 ? "a" : "b");
            batch.addReports(reportsLoad ? report.setCpu(recent.cpu(i)).setRps(recent.callsPerSecond(i)) : report);
        }
        try {
            var unused = LoadReportingGrpc.newBlockingStub(proxy)
                    .withDeadlineAfter(REPORT_TIMEOUT)
                    .report(batch.build());
        } catch (StatusRuntimeException e) {
            throw new Failure("the demo's control plane did not take a report: " + e.getMessage(), e);
        }
        return now;
    }

    private FleetUsage read() {
        return new FleetUsage(
                System.nanoTime(), backends.stream().map(DemoBackend::counters).toList());
    }

    @Override
    public void close() {
        proxy.shutdownNow();
    }
}
