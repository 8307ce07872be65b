package io.evenkeel.lab.reports;

import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Ports;
import io.grpc.Attributes;
import io.grpc.BindableService;
import io.grpc.InsecureServerCredentials;
import io.grpc.Server;
import io.grpc.ServerCredentials;
import io.grpc.ServerTransportFilter;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.services.MetricRecorder;
import io.grpc.xds.orca.OrcaServiceImpl;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** A stock grpc-java server, which knows nothing of Evenkeel. */
final class OrcaServer implements Closeable {
    final HostPort address = Ports.free();
    final MetricRecorder figures = MetricRecorder.newInstance();
    final AtomicInteger connections = new AtomicInteger();

    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private ServerCredentials credentials = InsecureServerCredentials.create();
    private Server server;

    OrcaServer withTls(ServerCredentials tls) {
        credentials = tls;
        return this;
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
        for (BindableService service : services) {
            builder.addService(service);
        }
        server = builder.build().start();
        return this;
    }
}
