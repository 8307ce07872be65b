package io.evenkeel.app.demo;

import com.google.common.net.InetAddresses;
import io.evenkeel.api.Address;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCalls;
import java.io.Closeable;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A gRPC server that handles its calls on one thread. Its load is that thread's CPU time as the kernel counts it, which
 * leaves out the other backends and any time spent waiting for a core.
 */
final class Backend implements Closeable {
    private static final InetAddress LOOPBACK = InetAddresses.forString("127.0.0.1");

    private final double slowness;
    // Calls that are still queued at the close report their failure to this executor, after it has ended.
    private final ExecutorService thread = new ThreadPoolExecutor(
            1, 1, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), new ThreadPoolExecutor.DiscardPolicy());
    private final long threadId =
            CompletableFuture.supplyAsync(Thread::currentThread, thread).join().getId();
    private final AtomicLong calls = new AtomicLong();
    private final Server server;

    /** Does {@code slowness} times the given work for each call. */
    Backend(Work fastest, double slowness) throws IOException {
        this.slowness = slowness;
        Work work = fastest.times(slowness);
        server = NettyServerBuilder.forAddress(new InetSocketAddress(LOOPBACK, 0))
                .executor(thread)
                .addService(ServerServiceDefinition.builder(Work.SERVICE)
                        .addMethod(Work.METHOD, ServerCalls.asyncUnaryCall((request, response) -> {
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

    Usage.Counters counters() {
        return new Usage.Counters(ManagementFactory.getThreadMXBean().getThreadCpuTime(threadId), calls.get());
    }

    @Override
    public void close() {
        try {
            server.shutdownNow().awaitTermination();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        thread.shutdown();
    }
}
