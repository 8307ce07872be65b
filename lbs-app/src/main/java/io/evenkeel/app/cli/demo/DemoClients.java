package io.evenkeel.app.cli.demo;

import com.fasterxml.jackson.core.type.TypeReference;
import com.google.common.util.concurrent.FutureCallback;
import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.MoreExecutors;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.protobuf.BytesValue;
import io.evenkeel.api.HostPort;
import io.evenkeel.app.cli.bootstrap.GrpcBootstrap;
import io.evenkeel.app.cli.bootstrap.XdsClient;
import io.evenkeel.transport.http.Json;
import io.grpc.CallOptions;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.NameResolverRegistry;
import io.grpc.stub.ClientCalls;
import io.grpc.xds.XdsNameResolverProvider;
import java.io.Closeable;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Stock grpc-java clients that find the service over xDS and call it at a steady rate. */
final class DemoClients implements Closeable {
    static final int COUNT = 2;

    /** gRPC picks at random, so it takes thousands of calls to measure a share to a percent or two. */
    private static final int CALLS_PER_SECOND = 3_000;

    private static final int BURSTS_PER_SECOND = 100;
    /** On a machine that cannot keep up, the rate falls and no queue grows. */
    private static final int MAX_IN_FLIGHT = 200;

    private static final Duration CALL_TIMEOUT = Duration.ofSeconds(30);

    private static final Duration LAST_CALLS = Duration.ofSeconds(10);

    private final List<ManagedChannel> channels;
    private final ScheduledExecutorService pacer = Executors.newSingleThreadScheduledExecutor();
    private final Semaphore inFlight = new Semaphore(MAX_IN_FLIGHT);
    private final AtomicLong answered = new AtomicLong();
    private final AtomicLong failed = new AtomicLong();

    DemoClients(HostPort xds, String service) {
        channels = IntStream.rangeClosed(1, COUNT)
                .mapToObj(i -> connect(XdsClient.plain(xds, "demo-client-" + i), service))
                .toList();
        var unused = pacer.scheduleAtFixedRate(this::burst, 0, 1000 / BURSTS_PER_SECOND, TimeUnit.MILLISECONDS);
    }

    long answered() {
        return answered.get();
    }

    long failed() {
        return failed.get();
    }

    /**
     * The bootstrap of {@code xds:} is global, and GRPC_XDS_BOOTSTRAP would point it at the user's real control plane.
     * This factory is grpc-java's only way to give its resolver another.
     */
    private static ManagedChannel connect(XdsClient client, String service) {
        Map<String, ?> bootstrap =
                Json.MAPPER.convertValue(GrpcBootstrap.of(client), new TypeReference<Map<String, Object>>() {});
        String scheme = client.nodeId();
        NameResolverRegistry.getDefaultRegistry().register(XdsNameResolverProvider.createForTest(scheme, bootstrap));
        return Grpc.newChannelBuilder(scheme + ":///" + service, InsecureChannelCredentials.create())
                .directExecutor()
                .build();
    }

    private void burst() {
        for (int i = 0; i < CALLS_PER_SECOND / BURSTS_PER_SECOND && inFlight.tryAcquire(); i++) {
            var call = channels.get(i % COUNT)
                    .newCall(HashWork.METHOD, CallOptions.DEFAULT.withDeadlineAfter(CALL_TIMEOUT));
            Futures.addCallback(
                    ClientCalls.futureUnaryCall(call, HashWork.REQUEST), new Outcome(), MoreExecutors.directExecutor());
        }
    }

    @Override
    public void close() {
        pacer.shutdownNow();
        // A backend logs a stack trace for each answer that finds its connection closed.
        var unused = Uninterruptibles.tryAcquireUninterruptibly(inFlight, MAX_IN_FLIGHT, LAST_CALLS);
        channels.forEach(ManagedChannel::shutdownNow);
    }

    private final class Outcome implements FutureCallback<BytesValue> {
        @Override
        public void onSuccess(@Nullable BytesValue hash) {
            answered.incrementAndGet();
            inFlight.release();
        }

        @Override
        public void onFailure(Throwable cause) {
            failed.incrementAndGet();
            inFlight.release();
        }
    }
}
