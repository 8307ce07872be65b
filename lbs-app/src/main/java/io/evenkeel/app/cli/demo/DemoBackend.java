package io.evenkeel.app.cli.demo;

import com.google.common.net.InetAddresses;
import io.evenkeel.api.Address;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCalls;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.atomic.AtomicLong;

/** A gRPC server whose load is the CPU time that its calls really take. */
final class DemoBackend implements Closeable {
    private static final InetAddress LOOPBACK = InetAddresses.forString("127.0.0.1");

    private final double slowness;
    private final AtomicLong cpuNanos = new AtomicLong();
    private final AtomicLong calls = new AtomicLong();
    private final Server server;

    /** Does {@code slowness} times the given work for each call. */
    DemoBackend(BackendThread thread, HashWork fastest, double slowness) throws IOException {
        this.slowness = slowness;
        HashWork work = fastest.times(slowness);
        server = NettyServerBuilder.forAddress(new InetSocketAddress(LOOPBACK, 0))
                .executor(thread.countingCpuIn(cpuNanos))
                .addService(ServerServiceDefinition.builder(HashWork.SERVICE)
                        .addMethod(HashWork.METHOD, ServerCalls.asyncUnaryCall((request, response) -> {
                            response.onNext(work.apply(request));
                            response.onCompleted();
                            calls.incrementAndGet();
                        }))
                        .build())
                .build()
                .start();
    }

    Address address() {
        return Address.of(LOOPBACK, server.getPort());
    }

    double slowness() {
        return slowness;
    }

    FleetUsage.Counters counters() {
        return new FleetUsage.Counters(cpuNanos.get(), calls.get());
    }

    @Override
    public void close() {
        try {
            server.shutdownNow().awaitTermination();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
