package io.evenkeel.lab.performance;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.envoyproxy.envoy.config.core.v3.Node;
import io.envoyproxy.envoy.service.discovery.v3.AggregatedDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryResponse;
import io.envoyproxy.envoy.service.status.v3.ClientStatusDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.status.v3.ClientStatusRequest;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.proto.v1.LoadReport;
import io.evenkeel.proto.v1.LoadReportingGrpc;
import io.evenkeel.proto.v1.ReportBatch;
import io.evenkeel.transport.http.Json;
import io.grpc.Channel;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Whether the cost of each listing and intake grows faster than the fleet. It fills a {@code serve} of SCALE times 256 MiB, and
 * then makes six requests of each kind at once, and lastly of all kinds. Rounds are rare, so the CPU time is the requests' own.
 *
 * <pre>lbs-lab/bench full-heap SCALE</pre>
 */
public final class FullHeapBenchmark {
    private static final int SMALL_SERVICES = 500;
    private static final int SMALL = 20;
    private static final int LARGE = 5_000;
    private static final int CLIENTS = 300;
    private static final int SUBSCRIPTIONS = 100;
    private static final int AT_ONCE = 6;

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final Lab lab;
    private final int scale;
    private final Server serve;
    private final Usage usage;

    private FullHeapBenchmark(Lab lab, int scale) throws IOException {
        this.lab = lab;
        this.scale = scale;
        Path files = Files.createDirectory(lab.newPath("files"));
        for (int i = 0; i < scale * SMALL_SERVICES + 3; i++) {
            Files.writeString(files.resolve("s" + i + ".yaml"), "interval: 1h");
        }
        String heap = "-Xmx" + 256 * scale + "m";
        serve = Server.launch(lab, List.of(heap), "serve", "--config", files.toString())
                .awaitReady();
        usage = new Usage(serve.program().pid());
    }

    public static void main(String[] args) throws IOException {
        try (Lab lab = new Lab(Files.createTempDirectory("evenkeel-full-heap"))) {
            new FullHeapBenchmark(lab, Integer.parseInt(args[0])).run();
        }
    }

    private void run() {
        measure("the fleet joins", Stream.of(this::fill));
        Channel xds = dial(serve.xds());
        measure("clients join", Stream.of(() -> join(xds)));
        Map<String, Supplier<String>> kinds = kinds(xds);
        kinds.forEach((name, request) -> measure(name, Collections.nCopies(AT_ONCE, request).stream()));
        measure(
                "all at once",
                kinds.values().stream().flatMap(request -> Collections.nCopies(AT_ONCE, request).stream()));
        System.out.printf("live heap %.0f MiB%n", usage.liveHeap() / Usage.MIB);
    }

    /** The first three services are the large ones. */
    private String fill() {
        int services = scale * SMALL_SERVICES + 3;
        Multiset<String> answers = HashMultiset.create();
        for (int i = 0; i < services; i++) {
            answers.add(send("POST", "/v1/reports", reports("s" + i, i < 3 ? scale * LARGE : SMALL)));
        }
        Stream.of(0, 1, 2, services - 1)
                .forEach(i -> Lab.await("the tables")
                        .until(() -> send("GET", "/v1/services/s" + i, "").equals("200")));
        return answers.toString();
    }

    private String join(Channel xds) {
        List<CompletableFuture<String>> clients = IntStream.range(0, scale * CLIENTS)
                .mapToObj(client -> follow(xds, client))
                .toList();
        return HashMultiset.create(clients.stream().map(CompletableFuture::join).toList())
                .toString();
    }

    private Map<String, Supplier<String>> kinds(Channel xds) {
        Map<String, Supplier<String>> kinds = new LinkedHashMap<>();
        for (String path : List.of(
                "/v1/services",
                "/v1/services/s0",
                "/v1/status",
                "/v1/status/s0",
                "/v1/clients",
                "/v1/config",
                "/v1/config-backup",
                "/metrics")) {
            kinds.put(path, () -> send("GET", path, ""));
        }
        kinds.put(
                "CSDS",
                () -> outcome(() -> ClientStatusDiscoveryServiceGrpc.newBlockingStub(xds)
                        .fetchClientStatus(ClientStatusRequest.newBuilder()
                                .setExcludeResourceContents(true)
                                .build())));
        String reports = reports("s0", scale * LARGE);
        kinds.put("reports, HTTP", () -> send("POST", "/v1/reports", reports));
        ReportBatch.Builder batch = ReportBatch.newBuilder();
        IntStream.range(0, scale * LARGE)
                .forEach(i -> batch.addReports(LoadReport.newBuilder()
                        .setService("s1")
                        .setAddress(address(i))
                        .setCpu(0.5)));
        ReportBatch built = batch.build();
        var reporting = LoadReportingGrpc.newBlockingStub(dial(serve.reports()));
        kinds.put("reports, gRPC", () -> outcome(() -> reporting.report(built)));
        byte[] file =
                ("endpoints:\n" + lines(scale * LARGE / 5, i -> "- " + address(i))).getBytes(StandardCharsets.UTF_8);
        String push =
                Json.write(Map.of("source", "ci", "files", List.of(Map.of("path", "listed.yaml", "content", file))));
        kinds.put("push", () -> send("POST", "/v1/config", push));
        kinds.put("drain", () -> send("PUT", "/v1/services/s2/drains/" + address(1), ""));
        return kinds;
    }

    private void measure(String name, Stream<Supplier<String>> requests) {
        Duration before = usage.cpu();
        List<CompletableFuture<String>> answers = requests.map(
                        request -> CompletableFuture.supplyAsync(request, task -> new Thread(task).start()))
                .toList();
        Multiset<String> outcomes = HashMultiset.create(
                answers.stream().map(CompletableFuture::join).toList());
        serve.program().requireAlive();
        System.out.printf(
                "%-18s %6.2f s of CPU  %s%n",
                name, (double) usage.cpu().minus(before).toMillis() / 1000, outcomes);
    }

    /** Gives OK at the stream's first answer, or the status that ends it before. It stays open. */
    private CompletableFuture<String> follow(Channel xds, int client) {
        CompletableFuture<String> outcome = new CompletableFuture<>();
        DiscoveryRequest.Builder request = DiscoveryRequest.newBuilder()
                .setNode(Node.newBuilder().setId("client-" + client).setUserAgentName("envoy"))
                .setTypeUrl("type.googleapis.com/envoy.config.cluster.v3.Cluster");
        IntStream.range(0, SUBSCRIPTIONS)
                .forEach(i -> request.addResourceNames("s" + (client + i) % (scale * SMALL_SERVICES)));
        AggregatedDiscoveryServiceGrpc.newStub(xds)
                .streamAggregatedResources(new StreamObserver<>() {
                    @Override
                    public void onNext(DiscoveryResponse response) {
                        outcome.complete("OK");
                    }

                    @Override
                    public void onError(Throwable cause) {
                        outcome.complete(Status.fromThrowable(cause).getCode().name());
                    }

                    @Override
                    public void onCompleted() {}
                })
                .onNext(request.build());
        return outcome;
    }

    private String send(String method, String path, String body) {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://" + serve.http() + path))
                .method(method, HttpRequest.BodyPublishers.ofString(body))
                .timeout(Lab.PATIENCE)
                .build();
        return http.sendAsync(request, HttpResponse.BodyHandlers.discarding())
                .handle((response, failure) ->
                        failure == null ? Integer.toString(response.statusCode()) : failure.toString())
                .join();
    }

    private static String outcome(Runnable call) {
        try {
            call.run();
            return "OK";
        } catch (StatusRuntimeException e) {
            return e.getStatus().getCode().name();
        }
    }

    private static String reports(String service, int count) {
        return lines(count, i -> "{\"service\":\"" + service + "\",\"address\":\"" + address(i) + "\",\"cpu\":0.5}");
    }

    private static String lines(int count, IntFunction<String> line) {
        return IntStream.range(0, count).mapToObj(line).collect(Collectors.joining("\n"));
    }

    /** Nothing dials these. */
    private static String address(int index) {
        return "127.0.0.1:" + (index + 1);
    }

    private Channel dial(HostPort server) {
        ManagedChannel channel = NettyChannelBuilder.forAddress(server.host(), server.port())
                .usePlaintext()
                .maxInboundMessageSize(64 << 20)
                .build();
        lab.own(channel::shutdownNow);
        return channel;
    }
}
