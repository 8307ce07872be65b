package io.evenkeel.lab.observe;

import static io.evenkeel.lab.observe.Commands.awaitOutput;
import static io.evenkeel.lab.observe.Commands.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import io.envoyproxy.envoy.service.status.v3.ClientStatusDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.status.v3.ClientStatusRequest;
import io.envoyproxy.envoy.service.status.v3.ConfigStatus;
import io.envoyproxy.envoy.type.matcher.v3.NodeMatcher;
import io.envoyproxy.envoy.type.matcher.v3.StringMatcher;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.deploy.Tools;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Product.Outcome;
import io.evenkeel.lab.harness.Server;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.reflection.v1.ServerReflectionGrpc;
import io.grpc.reflection.v1.ServerReflectionRequest;
import io.grpc.reflection.v1.ServiceResponse;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** What an operator sees through the commands, the metrics, the logs and gRPC's own services. */
@ExtendWith(LabExtension.class)
class StatusIT {
    @Test
    void showsHowUnevenAServiceIsAndWhyAnEndpointHasItsWeight(Lab lab, Server serve) {
        serve.configure("uneven", "{strategy: round_robin, interval: 400ms}");
        lab.own(new ModelFleet(serve, "uneven", 1, 1, 1, 3));

        awaitOutput(serve, "status uneven", "max/avg 2.00", "cpu: max 60.0%", "average 30.0%, p5 20.0%", "No trouble.");
        assertThat(run(serve, "status uneven").out())
                .containsPattern("cpu +report +4\n")
                .containsPattern("eps +missing +0\n")
                .contains("To add inflight, eps: Call it through clients");
        Lab.await("the same in the list and the metrics").untilAsserted(() -> {
            assertThat(run(serve, "status").out()).containsPattern("uneven +2\\.00 +2\\.00 +4 +0 +round_robin");
            assertThat(serve.metric("evenkeel_max_over_avg{service=\"uneven\"}"))
                    .isCloseTo(2, within(1e-6));
        });
        assertThat(Http.get(serve.http(), "/metrics").body()).doesNotContain("10.0.0.4");

        serve.configure("uneven", "{strategy: pid, interval: 400ms}");

        // Level, the slow one has 0.4 of the mean weight. With the mean it would be 2.5 times as busy.
        Lab.await("a level fleet").untilAsserted(() -> {
            JsonNode status =
                    Http.json(run(serve, "status uneven --format json").out());
            assertThat(status.path("max_over_avg").asDouble()).isBetween(1.0, 1.03);
            assertThat(status.path("machines_saved").asDouble()).isGreaterThan(2);
        });
        awaitOutput(serve, "status uneven", "Round robin would give a max/avg of about ");
        JsonNode why = Http.json(
                run(serve, "explain uneven 10.0.0.4:8080 --format json").out());
        assertThat(why.path("weight").asInt()).isCloseTo(4000, within(300));
        awaitOutput(
                serve, "explain uneven 10.0.0.4:8080", "(web-4) is active", "FLEET MEDIAN", "proportional", "integral");
    }

    @Test
    void aMistakeGetsOneLineAndStatusOne(Server serve) {
        assertThat(run(serve, "status no-such"))
                .extracting(Outcome::status, Outcome::out)
                .containsExactly(1, "");
        assertThat(run(serve, "status no-such").err()).hasLineCount(1).contains("there is no service no-such");
        assertThat(run(serve, "explain any web:80").err()).hasLineCount(1).contains("ADDRESS", "web:80");
        assertThat(run(serve, "clients --limit -1").err()).hasLineCount(1).contains("limit", "from 0 to");
        assertThat(run(serve, "status --http " + Ports.free()).err())
                .hasLineCount(1)
                .contains("nothing answers at");
    }

    @Test
    void aRefusalShowsInClientsAndInCsds(Lab lab, Server serve) {
        serve.configure("refused", "endpoints: [10.0.0.1:80]");
        lab.own(new Refuser(serve.xds(), "picky", "refused", "too \u001b[31mred"));

        awaitOutput(serve, "clients refused --refusing", "refusing", "picky refused its assignments: too ");
        assertThat(run(serve, "clients refused").out()).doesNotContain("\u001b");
        assertThat(run(serve, "clients refused --node other").out()).isEqualTo("No clients.\n");
        assertThat(serve.metric("evenkeel_xds_nacks_total{type=\"assignment\"}"))
                .isPositive();
        var clients = ClientStatusDiscoveryServiceGrpc.newBlockingStub(dial(lab, serve.xds()))
                .fetchClientStatus(ClientStatusRequest.newBuilder()
                        .addNodeMatchers(NodeMatcher.newBuilder()
                                .setNodeId(StringMatcher.newBuilder().setExact("picky")))
                        .build());
        assertThat(clients.getConfigList()).hasSize(1);
        assertThat(clients.getConfig(0).getGenericXdsConfigsList())
                .singleElement()
                .satisfies(config -> {
                    assertThat(config.getName()).isEqualTo("refused");
                    assertThat(config.getConfigStatus()).isEqualTo(ConfigStatus.ERROR);
                    assertThat(config.getErrorState().getDetails()).startsWith("too ");
                });
    }

    @Test
    void aListOfClientsIsBoundedHoweverManyNamesTheyAskFor(Lab lab, Server serve) {
        List<String> names =
                IntStream.range(0, 20_000).mapToObj(i -> "wide-" + i).toList();
        IntStream.range(0, 8).forEach(i -> lab.own(new Refuser(serve.xds(), "greedy-" + i, names, "no")));

        Lab.await("all of them")
                .untilAsserted(() -> assertThat(Http.json(Http.get(serve.http(), "/v1/clients?node=greedy")
                                        .body())
                                .path("clients"))
                        .hasSize(8)
                        .allSatisfy(client -> {
                            assertThat(client.at("/holdings/0/name_count").asInt())
                                    .isEqualTo(20_000);
                            assertThat(client.at("/holdings/0/names").size()).isEqualTo(12_500);
                        }));
    }

    @Test
    void bothGrpcListenersHaveHealthAndReflection(Lab lab, Server serve) throws Exception {
        for (var listener : Map.of(serve.xds(), "AggregatedDiscoveryService", serve.reports(), "LoadReporting")
                .entrySet()) {
            ManagedChannel channel = dial(lab, listener.getKey());
            assertThat(HealthGrpc.newBlockingStub(channel)
                            .check(HealthCheckRequest.getDefaultInstance())
                            .getStatus())
                    .isEqualTo(ServingStatus.SERVING);
            var reflection = ServerReflectionGrpc.newBlockingV2Stub(channel)
                    .withDeadlineAfter(Lab.PATIENCE)
                    .serverReflectionInfo();
            reflection.write(
                    ServerReflectionRequest.newBuilder().setListServices("").build());
            assertThat(reflection.read().getListServicesResponse().getServiceList())
                    .extracting(ServiceResponse::getName)
                    .anyMatch(name -> name.endsWith(listener.getValue()));
        }
    }

    @Test
    void bashCompletesCommandsAndFlags(Lab lab, Server serve) {
        Path script = lab.newFile("completion.bash", run(serve, "completion").out());
        String completed = Tools.run(lab, "bash", "-c", """
                source "$0"
                compopt() { :; } # The real one works only at a prompt.
                after() { COMP_LINE="$*" COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _complete_evenkeel; echo "${COMPREPLY[*]}"; }
                after evenkeel expl
                after evenkeel clients --ref
                """, script.toString());

        assertThat(completed.lines()).containsExactly("explain", "--refusing");
    }

    private static ManagedChannel dial(Lab lab, HostPort server) {
        ManagedChannel channel = Grpc.newChannelBuilder(server.toString(), InsecureChannelCredentials.create())
                .build();
        lab.own(channel::shutdownNow);
        return channel;
    }
}
