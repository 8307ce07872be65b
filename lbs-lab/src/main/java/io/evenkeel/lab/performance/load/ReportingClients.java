package io.evenkeel.lab.performance.load;

import com.google.common.primitives.Bytes;
import com.google.protobuf.util.Durations;
import io.envoyproxy.envoy.config.core.v3.Node;
import io.envoyproxy.envoy.config.endpoint.v3.ClusterStats;
import io.envoyproxy.envoy.config.endpoint.v3.UpstreamLocalityStats;
import io.envoyproxy.envoy.service.load_stats.v3.LoadReportingServiceGrpc;
import io.envoyproxy.envoy.service.load_stats.v3.LoadStatsRequest;
import io.envoyproxy.envoy.service.load_stats.v3.LoadStatsResponse;
import io.evenkeel.api.HostPort;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.netty.NettyChannelBuilder;
import java.io.Closeable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Clients that send load reports as often as they are asked to, each at a phase of its own. Each repeats one report. */
public final class ReportingClients implements Closeable {
    private static final int PER_CONNECTION = 10;
    private static final MethodDescriptor<byte[], LoadStatsResponse> METHOD =
            LoadReportingServiceGrpc.getStreamLoadStatsMethod().toBuilder(
                            new Verbatim(),
                            LoadReportingServiceGrpc.getStreamLoadStatsMethod().getResponseMarshaller())
                    .build();

    private final Random random = new Random(1);
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private final List<ManagedChannel> channels = new ArrayList<>();
    private final double failing;
    private final byte[] sharedNode;
    private volatile @Nullable Status failure;

    /**
     * Connects them all.
     *
     * @param called for a client's number, the addresses that it calls of each service
     * @param failing the part of those at which one call in ten fails
     */
    public ReportingClients(
            HostPort server, Node node, int clients, IntFunction<Map<String, List<String>>> called, double failing) {
        this.failing = failing;
        sharedNode = LoadStatsRequest.newBuilder().setNode(node).build().toByteArray();
        for (int i = 0; i < clients; i++) {
            if (i % PER_CONNECTION == 0) {
                channels.add(NettyChannelBuilder.forAddress(server.host(), server.port())
                        .usePlaintext()
                        .directExecutor()
                        .disableRetry()
                        .build());
            }
            open(
                    channels.get(channels.size() - 1),
                    node.toBuilder().setId("client-" + i).build(),
                    called.apply(i));
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
        }
    }

    public void requireHealthy() {
        if (failure != null) {
            throw new IllegalStateException("a stream of load reports ended: " + failure);
        }
    }

    @Override
    public void close() {
        timer.shutdownNow();
        channels.forEach(ManagedChannel::shutdownNow);
    }

    private void open(ManagedChannel channel, Node node, Map<String, List<String>> called) {
        ClientCall<byte[], LoadStatsResponse> call = channel.newCall(METHOD, CallOptions.DEFAULT);
        call.start(
                new ClientCall.Listener<>() {
                    @Override
                    public void onMessage(LoadStatsResponse asked) {
                        byte[] stats = stats(asked, called);
                        long period = Durations.toMillis(asked.getLoadReportingInterval());
                        var unused = timer.scheduleAtFixedRate(
                                () -> call.sendMessage(Bytes.concat(sharedNode, stats)),
                                random.nextLong(period),
                                period,
                                TimeUnit.MILLISECONDS);
                    }

                    @Override
                    public void onClose(Status status, Metadata trailers) {
                        failure = status;
                    }
                },
                new Metadata());
        call.request(1);
        call.sendMessage(LoadStatsRequest.newBuilder().setNode(node).build().toByteArray());
    }

    private byte[] stats(LoadStatsResponse asked, Map<String, List<String>> called) {
        LoadStatsRequest.Builder report = LoadStatsRequest.newBuilder();
        called.forEach((service, addresses) -> {
            ClusterStats.Builder cluster = report.addClusterStatsBuilder()
                    .setClusterName(service)
                    .setLoadReportInterval(asked.getLoadReportingInterval());
            UpstreamLocalityStats.Builder locality = cluster.addUpstreamLocalityStatsBuilder();
            for (String address : addresses) {
                HostPort socket = HostPort.parse("address", address);
                int errors = random.nextDouble() < failing ? 1 : 0;
                locality.addUpstreamEndpointStatsBuilder()
                        .setTotalIssuedRequests(10)
                        .setTotalSuccessfulRequests(10 - errors)
                        .setTotalErrorRequests(errors)
                        .setTotalRequestsInProgress(random.nextInt(2))
                        .getAddressBuilder()
                        .getSocketAddressBuilder()
                        .setAddress(socket.host())
                        .setPortValue(socket.port());
            }
        });
        return report.build().toByteArray();
    }
}
