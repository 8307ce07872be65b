package io.evenkeel.lab.calls;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.util.concurrent.Futures;
import io.envoyproxy.envoy.service.load_stats.v3.LoadReportingServiceGrpc;
import io.envoyproxy.envoy.service.load_stats.v3.LoadStatsRequest;
import io.evenkeel.api.BearerToken;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Backend.Protocol;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Repeater;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.proto.v1.FollowersQuery;
import io.evenkeel.proto.v1.WorkerStatusGrpc;
import io.evenkeel.testkit.StoreCluster;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.stub.MetadataUtils;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Two workers under {@code --access}, of which Envoy talks to the one that does not own the service. */
@ExtendWith(LabExtension.class)
class TrustInClientsIT {
    private final HttpClient http = HttpClient.newHttpClient();

    @Test
    void envoyIsBelievedAcrossWorkersButNeitherALiarNorACallerWithoutTheRight(Lab lab) {
        Path own = lab.newFile("token", token("evenkeel"));
        Path ofEnvoy = lab.newFile("token", token("envoy"));
        Path access = lab.newFile("access.yaml", """
                callers:
                  - {name: evenkeel, token_file: '%s', rights: [read, report, operate], services: ["*"]}
                  - {name: envoy, token_file: '%s', rights: [read, report_calls], services: ["*"]}
                  - {name: liar, token_file: '%s', rights: [read, report], services: [cart]}
                  - {name: viewer, token_file: '%s', rights: [read]}
                """.formatted(
                        own, ofEnvoy, lab.newFile("token", token("liar")), lab.newFile("token", token("viewer"))));
        StoreCluster etcd = StoreCluster.etcd(1);
        lab.own(etcd::close);
        Server one = Server.launch(
                lab, "serve", "--store", etcd.address(), "--name=one", "--access=" + access, "--token-file=" + own);
        Server two = Server.start(
                lab, "worker", "--store", etcd.address(), "--name=two", "--access=" + access, "--token-file=" + own);
        one.awaitReady();
        List<Backend> backends = Backend.fleet(lab, Protocol.HTTP1, 4);
        String file = backends.stream()
                .map(Backend::address)
                .collect(Collectors.joining(
                        "', '", "interval: 1s\ncluster: {outlier_detection: {enabled: false}}\nendpoints: ['", "']"));
        one.configure("cart", file);
        one.configure("uncalled", file);
        Lab.await("the tables")
                .until(() -> get(two, "/v1/services/cart").has("owner")
                        && get(two, "/v1/services/uncalled").has("owner"));
        Server other = get(two, "/v1/services/cart").path("owner").asText().equals("one") ? two : one;
        Client client = Envoy.start(lab, other.xds(), "--token-file=" + ofEnvoy).client(Protocol.HTTP1);
        lab.own(new Repeater("traffic", Duration.ofMillis(10), () -> client.call("cart")));
        Lab.await("Envoy's figures")
                .until(() -> get(one, "/v1/status/cart").at("/endpoints/0/rps").asDouble() > 0);

        for (Server worker : List.of(one, two)) {
            accuse(lab, worker, "liar", backends.get(1));
            accuse(lab, worker, "viewer", backends.get(1));
        }
        Lab.await("the viewer to be named")
                .until(() -> get(one, "/v1/status/cart").toString().contains("viewer are ignored"));
        backends.get(0).setFailing(true);

        Lab.await("the sick one to lose its traffic").until(() -> weight(one, backends.get(0)) < 1000);
        assertThat(weight(one, backends.get(1))).isGreaterThan(10_000);
        assertThat(WorkerStatusGrpc.newBlockingStub(dial(lab, other.reports(), "evenkeel"))
                        .getFollowers(FollowersQuery.newBuilder()
                                .addServices("cart")
                                .addServices("uncalled")
                                .build())
                        .getServicesMap())
                .as("the services that an Envoy which takes them all keeps from being removed")
                .containsOnlyKeys("cart");
    }

    private static void accuse(Lab lab, Server worker, String caller, Backend victim) {
        LoadStatsRequest.Builder lie = LoadStatsRequest.newBuilder();
        lie.getNodeBuilder().setId(caller + " on " + worker.xds());
        lie.addClusterStatsBuilder()
                .setClusterName("cart")
                .getLoadReportIntervalBuilder()
                .setSeconds(1);
        lie.getClusterStatsBuilder(0)
                .addUpstreamLocalityStatsBuilder()
                .setTotalIssuedRequests(1_000_000)
                .setTotalErrorRequests(1_000_000)
                .getLocalityBuilder()
                .setSubZone(victim.address());
        // Errors that a client has everywhere would be its own.
        lie.getClusterStatsBuilder(0)
                .addUpstreamLocalityStatsBuilder()
                .setTotalIssuedRequests(9_000_000)
                .setTotalSuccessfulRequests(9_000_000)
                .getLocalityBuilder()
                .setSubZone("127.0.0.1:1");
        var call = dial(lab, worker.xds(), caller)
                .newCall(LoadReportingServiceGrpc.getStreamLoadStatsMethod(), CallOptions.DEFAULT);
        call.start(new ClientCall.Listener<>() {}, new Metadata());
        lab.own(new Repeater(caller, Duration.ofMillis(500), () -> call.sendMessage(lie.build())));
    }

    private int weight(Server server, Backend backend) {
        return get(server, "/v1/services/cart")
                .path("endpoints")
                .valueStream()
                .filter(row -> row.path("address").asText().equals(backend.address()))
                .findAny()
                .orElseThrow()
                .path("weight")
                .asInt();
    }

    private JsonNode get(Server server, String path) {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://" + server.http() + path))
                .header("Authorization", "Bearer " + token("evenkeel"))
                .build();
        return Http.json(Futures.getUnchecked(http.sendAsync(request, HttpResponse.BodyHandlers.ofString()))
                .body());
    }

    private static Channel dial(Lab lab, HostPort server, String caller) {
        Metadata headers = new Metadata();
        headers.put(BearerToken.HEADER, "Bearer " + token(caller));
        ManagedChannel channel = Grpc.newChannelBuilder(server.toString(), InsecureChannelCredentials.create())
                .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
                .build();
        lab.own(channel::shutdownNow);
        return channel;
    }

    private static String token(String caller) {
        return caller + "-0123456789abcdef";
    }
}
