package io.evenkeel.lab.reports;

import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Identify;
import io.evenkeel.lab.harness.Ports;
import io.grpc.Attributes;
import io.grpc.BindableService;
import io.grpc.InsecureServerCredentials;
import io.grpc.Server;
import io.grpc.ServerCredentials;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServerTransportFilter;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.services.MetricRecorder;
import io.grpc.stub.ServerCalls;
import io.grpc.xds.orca.OrcaServiceImpl;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** A stock grpc-java server, which knows nothing of Evenkeel. */
final class OrcaServer implements Closeable {
    final HostPort address = Ports.free();
    final MetricRecorder figures = MetricRecorder.newInstance();
    final AtomicInteger connections = new AtomicInteger();
    final AtomicLong calls = new AtomicLong();

    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private ServerCredentials credentials = InsecureServerCredentials.create();
    private Server server;

    OrcaServer withTls(ServerCredentials tls) {
        credentials = tls;
        return this;
    }

    /** Records its real rate of calls, and a CPU use of {@code cost} seconds for each, as often as it may report. */
    OrcaServer startMeasuring(double cost, Duration period) throws IOException {
        AtomicLong counted = new AtomicLong();
        AtomicLong countedAt = new AtomicLong(System.nanoTime());
        var unused = timer.scheduleWithFixedDelay(
                () -> {
                    long now = System.nanoTime();
                    long total = calls.get();
                    // A starved machine makes a call or two in a period, which is all noise.
                    if (total > counted.get() && total < counted.get() + 20) {
                        return;
                    }
                    double rps = (total - counted.getAndSet(total)) * 1e9 / (now - countedAt.getAndSet(now));
                    figures.setQpsMetric(rps);
                    figures.setCpuUtilizationMetric(rps * cost);
                },
                period.toNanos(),
                period.toNanos(),
                TimeUnit.NANOSECONDS);
        return start(period);
    }

    /** With gRPC's default, of at most one report in 30 s. */
    OrcaServer start() throws IOException {
        return serve(OrcaServiceImpl.createService(timer, figures));
    }

    OrcaServer start(Duration shortestPeriod) throws IOException {
        return serve(OrcaServiceImpl.createService(timer, figures, shortestPeriod.toNanos(), TimeUnit.NANOSECONDS));
    }

    OrcaServer startWithoutOrca() throws IOException {
        return serve();
    }

    void stop() throws InterruptedException {
        server.shutdownNow().awaitTermination();
    }

    @Override
    public void close() {
        server.shutdownNow();
        timer.shutdownNow();
    }

    private OrcaServer serve(BindableService... services) throws IOException {
        NettyServerBuilder builder = NettyServerBuilder.forAddress(
                        new InetSocketAddress(address.host(), address.port()), credentials)
                .addTransportFilter(new ServerTransportFilter() {
                    @Override
                    public Attributes transportReady(Attributes attributes) {
                        connections.incrementAndGet();
                        return attributes;
                    }

                    @Override
                    public void transportTerminated(Attributes attributes) {
                        connections.addAndGet(attributes == null ? 0 : -1);
                    }
                });
        builder.directExecutor()
                .addService(ServerServiceDefinition.builder(Identify.SERVICE)
                        .addMethod(Identify.METHOD, ServerCalls.asyncUnaryCall((request, response) -> {
                            calls.incrementAndGet();
                            response.onNext(address.toString());
                            response.onCompleted();
                        }))
                        .build());
        for (BindableService service : services) {
            builder.addService(service);
        }
        server = builder.build().start();
        return this;
    }
}
