package io.evenkeel.lab.kubernetes;

import com.google.common.collect.Lists;
import com.google.common.math.Quantiles;
import com.google.protobuf.InvalidProtocolBufferException;
import io.envoyproxy.envoy.config.core.v3.Node;
import io.envoyproxy.envoy.config.endpoint.v3.ClusterLoadAssignment;
import io.envoyproxy.envoy.config.endpoint.v3.LocalityLbEndpoints;
import io.envoyproxy.envoy.service.discovery.v3.AggregatedDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryResponse;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.kubernetes.Workload.State;
import io.fabric8.kubernetes.api.model.discovery.v1.Endpoint;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.StatusException;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Times a change of an EndpointSlice from just before it is sent to the API server until an xDS stream has the
 * assignment that shows it. Pods take turns to terminate and to be ready again.
 */
@Command(name = "kubernetes", mixinStandardHelpOptions = true, showDefaultValues = true)
public final class SliceBenchmark implements Callable<Integer> {
    private static final Map<String, Integer> PORTS = Map.of("grpc", 8080);
    private static final int SLICE_SIZE = 100;
    private static final int TARGET_MILLIS = 200;

    @Option(names = "--pods", description = "Pods in the Service.")
    private int pods = 100;

    @Option(names = "--changes", description = "Changes to time.")
    private int changes = 1000;

    @Option(names = "--warm-up", description = "Changes to make first.")
    private int warmUp = 200;

    public static void main(String[] arguments) throws IOException, InterruptedException {
        System.exit(
                OwnNetwork.isEntered()
                        ? new CommandLine(new SliceBenchmark()).execute(arguments)
                        : OwnNetwork.run(SliceBenchmark.class, arguments));
    }

    @Override
    public Integer call() throws Exception {
        Path labs = Files.createDirectories(Path.of("lbs-lab/target/labs"));
        try (Lab lab = new Lab(Files.createTempDirectory(labs, "kubernetes-"))) {
            Cluster cluster = new Cluster(lab);
            Workload workload =
                    Workload.create(cluster, "default", "bench", PORTS).annotate("true");
            List<Endpoint> endpoints = new ArrayList<>();
            for (int pod = 0; pod < pods; pod++) {
                workload.createPod("pod-" + pod, Map.of("app", "bench", "shard", String.valueOf(pod % 10)));
                endpoints.add(endpoint(pod, State.READY));
            }
            List<List<Endpoint>> slices = Lists.partition(endpoints, SLICE_SIZE);
            for (int slice = 0; slice < slices.size(); slice++) {
                workload.writeSlice("s" + slice, PORTS, slices.get(slice));
            }
            Server server = Server.start(lab, "serve", "--kubeconfig=" + cluster.kubeconfig());
            Stream stream = new Stream(lab, server, workload.annotatedName());
            stream.awaitSize(pods);

            List<Double> whole = new ArrayList<>();
            List<Double> write = new ArrayList<>();
            for (int change = 0; change < warmUp + changes; change++) {
                int pod = change / 2 % pods;
                boolean ready = change % 2 == 1;
                endpoints.set(pod, endpoint(pod, ready ? State.READY : State.TERMINATING));
                long start = System.nanoTime();
                workload.writeSlice("s" + pod / SLICE_SIZE, PORTS, slices.get(pod / SLICE_SIZE));
                long written = System.nanoTime();
                stream.awaitSize(ready ? pods : pods - 1);
                if (change >= warmUp) {
                    whole.add((System.nanoTime() - start) / 1e6);
                    write.add((written - start) / 1e6);
                }
            }
            System.out.printf(
                    "%d pods, %d changes; %d cores, load average %.1f%n",
                    pods,
                    changes,
                    Runtime.getRuntime().availableProcessors(),
                    ManagementFactory.getOperatingSystemMXBean().getSystemLoadAverage());
            print("slice change to client", whole);
            print("of which the write to the API server", write);
            boolean met = Quantiles.percentiles().index(99).compute(whole) < TARGET_MILLIS;
            System.out.printf("target, p99 under %d ms: %s%n", TARGET_MILLIS, met ? "met" : "missed");
            return met ? 0 : 1;
        }
    }

    private static Endpoint endpoint(int pod, State state) {
        return Workload.endpoint("pod-" + pod, "10.244." + pod / 250 + "." + (pod % 250 + 1), state);
    }

    private static void print(String what, List<Double> millis) {
        Map<Integer, Double> at = Quantiles.percentiles().indexes(50, 99).compute(millis);
        System.out.printf(
                "%s: p50 %.0f ms, p99 %.0f ms, max %.0f ms%n", what, at.get(50), at.get(99), Collections.max(millis));
    }

    /** Asks for one assignment as Envoy does. */
    private static final class Stream {
        private final DiscoveryRequest request;
        private final BlockingClientCall<DiscoveryRequest, DiscoveryResponse> call;

        Stream(Lab lab, Server server, String service) throws InterruptedException, StatusException {
            ManagedChannel channel = NettyChannelBuilder.forAddress(
                            server.xds().host(), server.xds().port())
                    .usePlaintext()
                    .build();
            lab.own(channel::shutdownNow);
            request = DiscoveryRequest.newBuilder()
                    .setNode(Node.newBuilder().setId("benchmark").setUserAgentName("envoy"))
                    .setTypeUrl("type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment")
                    .addResourceNames(service)
                    .build();
            call = ClientCalls.blockingBidiStreamingCall(
                    channel, AggregatedDiscoveryServiceGrpc.getStreamAggregatedResourcesMethod(), CallOptions.DEFAULT);
            call.write(request);
        }

        void awaitSize(int size)
                throws InterruptedException, StatusException, TimeoutException, InvalidProtocolBufferException {
            while (true) {
                DiscoveryResponse response =
                        Objects.requireNonNull(call.read(Lab.PATIENCE.toSeconds(), TimeUnit.SECONDS));
                call.write(request.toBuilder()
                        .setVersionInfo(response.getVersionInfo())
                        .setResponseNonce(response.getNonce())
                        .build());
                if (response.getResourcesCount() > 0
                        && response.getResources(0).unpack(ClusterLoadAssignment.class).getEndpointsList().stream()
                                        .mapToInt(LocalityLbEndpoints::getLbEndpointsCount)
                                        .sum()
                                == size) {
                    return;
                }
            }
        }
    }
}
