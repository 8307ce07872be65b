package io.evenkeel.lab.clients;

import static io.evenkeel.lab.harness.Backend.Protocol.GRPC;
import static io.evenkeel.lab.harness.Backend.Protocol.HTTP1;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.evenkeel.lab.harness.Backend.Protocol;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.Client.Answer;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.FixedService;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.harness.Traffic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ExtendWith(LabExtension.class)
class EnvoyIT {
    enum Subscription {
        /** The bootstrap as printed. */
        ADS,
        /** CDS and EDS, each on streams of its own. */
        SEPARATE_STREAMS
    }

    @ParameterizedTest
    @CsvSource({
        "ADS,              false, HTTP1",
        "ADS,              true,  GRPC",
        "SEPARATE_STREAMS, false, GRPC",
        "SEPARATE_STREAMS, true,  HTTP1"
    })
    void followsWeightsAndClusterEditsOverEveryVariantOfXds(
            Subscription subscription, boolean delta, Protocol protocol, Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, protocol, 3);
        service.publish(1, 4);
        Envoy envoy = Envoy.launch(
                        lab,
                        serve.xds(),
                        subscription == Subscription.ADS ? printed -> printed : EnvoyIT::withoutAds,
                        "--services=" + service.name(),
                        "--delta=" + delta)
                .awaitReady();
        Client client = envoy.client(protocol);
        Traffic traffic = Traffic.start(lab, client, service.name(), Duration.ofMillis(5));
        service.awaitShares(client, 1, 4);

        service.publish(3, 1, 1);
        service.awaitShares(client, 3, 1, 1);
        assertThat(envoy.stat("cluster_manager.cluster_modified")).isZero();

        // An edited cluster warms until it is sent its endpoints again, although they have not changed.
        service.publish("picker: p2c", 3, 1, 1);
        Lab.await("the edited cluster").until(() -> activePolicy(envoy, service).equals("LEAST_REQUEST"));
        assertThat(envoy.stat("cluster." + service.name() + ".init_fetch_timeout"))
                .isZero();
        assertThat(envoy.stat("cluster." + service.name() + ".assignment_use_cached"))
                .isZero();
        service.publish("picker: p2c", 1, 1, 8);
        service.awaitShares(client, 1, 1, 8);

        assertThat(traffic.stop().failures()).isEmpty();
        assertThat(envoy.stat("cluster_manager.cds.update_rejected")).isZero();
        assertThat(envoy.stat("cluster." + service.name() + ".update_rejected")).isZero();
    }

    @Test
    void afterARestartItIsNotSentTheClustersThatItHolds(Lab lab) {
        Server serve = Server.start(lab, "serve");
        FixedService service = FixedService.of(lab, serve, HTTP1, 2);
        service.publish(1, 4);
        Envoy envoy = Envoy.start(lab, serve.xds());
        String assignments = "cluster." + service.name() + ".update_success";
        long clustersBefore = envoy.stat("cluster_manager.cds.update_success");
        long assignmentsBefore = envoy.stat(assignments);

        serve.restart();

        // Envoy asks for clusters first, so they would have come by now.
        Lab.await("Envoy to reconnect").until(() -> envoy.stat(assignments) > assignmentsBefore);
        assertThat(envoy.stat("cluster_manager.cds.update_success")).isEqualTo(clustersBefore);
        service.publish("picker: p2c", 1, 4);
        Lab.await("an edited cluster to finish warming")
                .until(() -> activePolicy(envoy, service).equals("LEAST_REQUEST"));
    }

    /** Each has a stream of its own, as each service has without ADS. */
    @Test
    void overAThousandClustersOfTheUsersOwnAllTakeTheirEndpoints(Lab lab, Server serve) {
        FixedService service = FixedService.of(lab, serve, HTTP1, 1);
        service.publish(1);
        List<String> clusters =
                IntStream.range(0, 1_110).mapToObj(i -> "own-" + i).toList();

        Client client = Envoy.launch(lab, serve.xds(), printed -> withOwnClusters(printed, clusters, service.name()))
                .awaitReady()
                .client(HTTP1);

        List<String> silent = new ArrayList<>(clusters);
        Lab.await("every cluster to answer").untilAsserted(() -> {
            silent.removeIf(cluster -> client.call(cluster) instanceof Answer.Served);
            assertThat(silent).isEmpty();
        });
    }

    @Test
    void theListenerReachesTheServicesThatItWasNarrowedToAndNothingElse(Lab lab, Server serve) {
        FixedService wanted = FixedService.of(lab, serve, GRPC, 1);
        FixedService other = FixedService.of(lab, serve, GRPC, 1);
        wanted.publish(1);
        other.publish(1);
        String awkward = "yes: \"no\" # {%s} \\";

        Envoy envoy =
                Envoy.start(lab, serve.xds(), "--services=" + wanted.name(), "--node-id=" + awkward, "--zone=0123");

        Client client = envoy.client(GRPC);
        assertThat(client.call(wanted.name() + ":8080")).isInstanceOf(Answer.Served.class);
        assertThat(client.call(other.name())).isInstanceOf(Answer.Failed.class);
        assertThat(List.of(client.call("evenkeel-xds"), client.call("evenkeel-xds:80")))
                .hasOnlyElementsOfType(Answer.Failed.class);
        assertThat(envoy.stat("http.services.no_route")).isEqualTo(2);
        assertThat(envoy.admin("/server_info").at("/node/id").asText()).isEqualTo(awkward);
        assertThat(envoy.admin("/server_info").at("/node/locality/zone").asText())
                .isEqualTo("0123");
    }

    private static String activePolicy(Envoy envoy, FixedService service) {
        for (var cluster :
                envoy.admin("/config_dump?resource=dynamic_active_clusters").path("configs")) {
            if (cluster.at("/cluster/name").asText().equals(service.name())) {
                return cluster.at("/cluster/lb_policy").asText();
            }
        }
        return "";
    }

    static String withoutAds(String printed) {
        ObjectNode bootstrap = (ObjectNode) Http.json(printed);
        ObjectNode dynamic = bootstrap.withObject("/dynamic_resources");
        dynamic.putObject("cds_config").set("api_config_source", dynamic.remove("ads_config"));
        return bootstrap.toString();
    }

    private static String withOwnClusters(String printed, List<String> clusters, String service) {
        ObjectNode bootstrap = (ObjectNode) Http.json(printed);
        bootstrap.remove("dynamic_resources");
        clusters.forEach(
                name -> bootstrap.withArray("/static_resources/clusters").add(Http.json("""
                {"name": "%s", "type": "EDS", "eds_cluster_config": {"service_name": "%s", "eds_config": {"api_config_source": {
                  "api_type": "GRPC", "grpc_services": [{"envoy_grpc": {"cluster_name": "evenkeel-xds"}}]}}}}
                """.formatted(name, service))));
        return bootstrap.toString();
    }
}
