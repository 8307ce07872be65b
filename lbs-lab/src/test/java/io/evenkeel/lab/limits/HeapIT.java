package io.evenkeel.lab.limits;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import io.envoyproxy.envoy.config.core.v3.Node;
import io.envoyproxy.envoy.service.discovery.v3.AggregatedDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryResponse;
import io.envoyproxy.envoy.service.status.v3.ClientStatusDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.status.v3.ClientStatusRequest;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.Limits;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.proto.v1.LoadReport;
import io.evenkeel.proto.v1.LoadReportingGrpc;
import io.evenkeel.proto.v1.ReportBatch;
import io.evenkeel.testkit.StoreCluster;
import io.evenkeel.transport.http.Json;
import io.grpc.Channel;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.StreamObserver;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Servers whose heap is too small for all that is asked of them refuse some of it, and live. */
@ExtendWith(LabExtension.class)
class HeapIT {
    private static final String REQUESTS_MEMORY = "evenkeel_memory_used_bytes{share=\"requests\"}";

    @Test
    void of8LargeBodiesAtOnceSomeAreTakenAndTheRestGet503(Lab lab) throws IOException {
        Server serve = Server.launch(lab, List.of("-Xmx256m"), "serve").awaitReady();
        byte[] body = largeBody().getBytes(UTF_8);
        assertThat(body.length).isBetween(15 << 20, Limits.REPORT_REQUEST_BYTES);

        List<Socket> senders = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            Socket sender = lab.own(new Socket(serve.http().host(), serve.http().port()));
            sender.setSoTimeout((int) Lab.PATIENCE.toMillis());
            sender.getOutputStream()
                    .write(("POST /v1/reports HTTP/1.1\r\nHost: localhost\r\nContent-Length: " + body.length
                                    + "\r\n\r\n")
                            .getBytes(UTF_8));
            senders.add(sender);
        }
        Lab.await("a refusal").until(() -> serve.metric("evenkeel_memory_refusals_total{share=\"requests\"}") > 0);
        serve.report(List.of(Map.of("service", "small", "address", address(0))));

        assertThat(atOnce(senders.stream().map(sender -> () -> finish(sender, body))))
                .containsOnly("HTTP/1.1 202 Accepted", "HTTP/1.1 503 Service Unavailable");
        serve.program().requireAlive();
    }

    @Test
    void aFleetIsWarnedOfAndThenRefusedAndAFullServerOutlivesEveryKindOfRequestAtOnce(Lab lab) {
        Server serve = Server.launch(lab, List.of("-Xmx256m"), "serve").awaitReady();
        Http.body(post(serve, reports("large", 15_000)), 202);
        int services = fill(serve, 20);
        assertThat(serve.program().log()).containsSubsequence("Memory is nearly full", "Out of room");
        Http.body(post(serve, reports("s0", 20)), 202);
        Lab.await("every table").until(() -> serve.table("s" + (services - 1)).isPresent());
        assertThat(Http.body(Http.get(serve.http(), "/v1/status"), 200)).contains("Memory is nearly full");
        assertThat(Http.body(Http.post(serve.http(), "/v1/config", push(100)), 429))
                .contains("no room");

        Channel xds = dial(lab, serve.xds());
        List<Status.Code> clients = Stream.generate(() -> followAllClusters(xds)).limit(300).toList().stream()
                .map(CompletableFuture::join)
                .toList();
        assertThat(clients).containsOnly(Status.Code.OK, Status.Code.RESOURCE_EXHAUSTED);

        assertThat(atOnce(everyKindOfRequest(lab, serve).stream()
                        .flatMap(request -> Collections.nCopies(6, request).stream())))
                .contains("200")
                .isSubsetOf("200", "202", "429", "503", "OK", "UNAVAILABLE", "RESOURCE_EXHAUSTED");
        serve.program().requireAlive();
        Lab.await("the requests' memory to be given back").until(() -> serve.metric(REQUESTS_MEMORY) < 16 << 20);
        Http.body(Http.get(serve.http(), "/v1/services"), 200);
        Http.body(post(serve, largeBody()), 202);
    }

    @Test
    void of16ListingsOf100000EndpointsEachIsWholeOrRefused(Lab lab) {
        Server serve = Server.launch(lab, List.of("-Xmx1g"), "serve").awaitReady();
        for (int i = 0; i < 100; i++) {
            Http.body(post(serve, reports("s" + i, 1000)), 202);
        }
        for (int i = 0; i < 100; i++) {
            String service = "s" + i;
            Lab.await("the table of " + service)
                    .until(() -> serve.weights(service).size() == 1000);
        }

        assertThat(atOnce(Stream.generate(() -> (Supplier<String>) () -> listedEndpoints(serve))
                        .limit(16)))
                .contains("100000")
                .isSubsetOf("100000", "503");
        serve.program().requireAlive();
    }

    @Test
    void aSmallWorkerTakesOnlyTheReportedAndListedEndpointsThatItHasRoomFor(Lab lab) {
        StoreCluster etcd = StoreCluster.etcd(1);
        lab.own(etcd::close);
        Server worker = Server.launch(lab, List.of("-Xms96m", "-Xmx96m"), "worker", "--store", etcd.address());
        Server proxy = Server.launch(lab, List.of("-Xmx1g"), "proxy", "--store", etcd.address());
        worker.awaitReady();
        proxy.awaitReady();

        Http.body(post(proxy, reports("large", 40_000)), 202);

        Lab.await("the refusal")
                .until(() -> post(proxy, reports("late", 1)).body().contains("a worker's heap is full"));
        Lab.await("the table").until(() -> proxy.table("large").isPresent());
        Http.body(post(proxy, reports("large", 1)), 202);
        assertThat(Http.json(Http.body(Http.get(proxy.http(), "/v1/services"), 200))
                        .at("/services/0/endpoints/0/cpu")
                        .asDouble())
                .isEqualTo(0.5);

        // Settings that reach the store past this worker.
        Path file = lab.newFile("listed.yaml", "service: listed\nendpoints:\n" + lines(20_000, i -> "- " + address(i)));
        assertThat(Product.run(lab, "config", "push", "--store", etcd.address(), file.toString())
                        .status())
                .isZero();
        Http.body(Http.call("DELETE", proxy.http(), "/v1/services/large?force"), 200);
        int listed = Lab.await("the list to have the room")
                .until(() -> proxy.weights("listed").size(), size -> size > 1000);
        assertThat(listed).isLessThan(20_000);
        assertThat(worker.program().log()).contains("of its 20000 endpoints get no traffic");
        worker.program().requireAlive();
    }

    /** Adds services of this size until one gets 429, and returns how many were taken. */
    private static int fill(Server serve, int endpoints) {
        for (int services = 0; ; services++) {
            HttpResponse<String> answer = post(serve, reports("s" + services, endpoints));
            if (answer.statusCode() != 202) {
                assertThat(Http.body(answer, 429)).contains("no room for new endpoints", "-Xmx");
                return services;
            }
        }
    }

    /** Each gives its status. */
    private static List<Supplier<String>> everyKindOfRequest(Lab lab, Server serve) {
        List<Supplier<String>> requests = new ArrayList<>();
        for (String path : List.of(
                "/v1/services",
                "/v1/services/large",
                "/v1/status",
                "/v1/status/large",
                "/v1/clients",
                "/v1/config",
                "/v1/config-backup",
                "/metrics")) {
            requests.add(() -> status(Http.get(serve.http(), path)));
        }
        String body = largeBody();
        String push = push(30_000);
        requests.add(() -> status(post(serve, body)));
        requests.add(() -> status(Http.post(serve.http(), "/v1/config", push)));
        requests.add(() -> status(Http.call("PUT", serve.http(), "/v1/services/large/drains/" + address(1))));
        var csds = ClientStatusDiscoveryServiceGrpc.newBlockingStub(dial(lab, serve.xds()));
        requests.add(() -> status(() -> csds.fetchClientStatus(ClientStatusRequest.getDefaultInstance())));
        ReportBatch batch = ReportBatch.newBuilder()
                .addAllReports(Collections.nCopies(
                        Limits.REPORTS_PER_REQUEST,
                        LoadReport.newBuilder()
                                .setService("large")
                                .setAddress(address(0))
                                .setInstance("x".repeat(250))
                                .build()))
                .build();
        requests.add(() -> status(() ->
                LoadReportingGrpc.newBlockingStub(dial(lab, serve.reports())).report(batch)));
        return requests;
    }

    /** Gives OK at the stream's first answer, or the status that ends it before. It stays open. */
    private static CompletableFuture<Status.Code> followAllClusters(Channel channel) {
        CompletableFuture<Status.Code> outcome = new CompletableFuture<>();
        AggregatedDiscoveryServiceGrpc.newStub(channel)
                .streamAggregatedResources(new StreamObserver<>() {
                    @Override
                    public void onNext(DiscoveryResponse response) {
                        outcome.complete(Status.Code.OK);
                    }

                    @Override
                    public void onError(Throwable cause) {
                        outcome.complete(Status.fromThrowable(cause).getCode());
                    }

                    @Override
                    public void onCompleted() {}
                })
                .onNext(DiscoveryRequest.newBuilder()
                        .setNode(Node.newBuilder().setId("follower").setUserAgentName("envoy"))
                        .setTypeUrl("type.googleapis.com/envoy.config.cluster.v3.Cluster")
                        .build());
        return outcome;
    }

    /** How many endpoints a listing has, or else its status. It waits its turn, for longer than {@link Http} would. */
    private static String listedEndpoints(Server serve) {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://" + serve.http() + "/v1/services"))
                .timeout(Lab.PATIENCE)
                .build();
        HttpResponse<String> listing = HttpClient.newHttpClient()
                .sendAsync(request, HttpResponse.BodyHandlers.ofString())
                .join();
        return listing.statusCode() == 200
                ? Integer.toString(Iterables.size(Splitter.on("\"address\":").split(listing.body())) - 1)
                : status(listing);
    }

    /** As many reports as a request may have, in more than 15 MiB, of endpoints that the service {@code large} has. */
    private static String largeBody() {
        String instance = "x".repeat(250);
        return lines(
                Limits.REPORTS_PER_REQUEST,
                i -> "{\"service\":\"large\",\"address\":\"%s\",\"cpu\":0.5,\"instance\":\"%s\"}"
                        .formatted(address(i % 1000), instance));
    }

    private static String reports(String service, int count) {
        return lines(
                count,
                i -> "{\"service\":\"" + service + "\",\"address\":\"" + address(i) + "\",\"hostname\":\"host-" + i
                        + "\",\"zone\":\"a\",\"cpu\":0.5,\"rps\":100}");
    }

    private static String push(int endpoints) {
        byte[] file = ("endpoints:\n" + lines(endpoints, i -> "- " + address(i))).getBytes(UTF_8);
        return Json.write(Map.of("source", "ci", "files", List.of(Map.of("path", "listed.yaml", "content", file))));
    }

    private static String lines(int count, IntFunction<String> line) {
        return IntStream.range(0, count).mapToObj(line).collect(Collectors.joining("\n"));
    }

    private static String address(int index) {
        return "127.0.0.1:" + (index + 1);
    }

    private static HttpResponse<String> post(Server server, String reports) {
        return Http.post(server.http(), "/v1/reports", reports);
    }

    private static String status(HttpResponse<String> response) {
        return Integer.toString(response.statusCode());
    }

    private static String status(Runnable call) {
        try {
            call.run();
            return "OK";
        } catch (StatusRuntimeException e) {
            return e.getStatus().getCode().name();
        }
    }

    /** Sends the body, as a caller does who has not seen an early answer, and returns the status line. */
    private static String finish(Socket sender, byte[] body) {
        try {
            sender.getOutputStream().write(body);
            return new BufferedReader(new InputStreamReader(sender.getInputStream(), UTF_8)).readLine();
        } catch (IOException e) {
            return e.toString();
        }
    }

    private static List<String> atOnce(Stream<Supplier<String>> requests) {
        return requests
                .map(request -> CompletableFuture.supplyAsync(request, task -> new Thread(task).start()))
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .toList();
    }

    private static Channel dial(Lab lab, HostPort server) {
        ManagedChannel channel = NettyChannelBuilder.forAddress(server.host(), server.port())
                .usePlaintext()
                .maxInboundMessageSize(64 << 20)
                .build();
        lab.own(channel::shutdownNow);
        return channel;
    }
}
