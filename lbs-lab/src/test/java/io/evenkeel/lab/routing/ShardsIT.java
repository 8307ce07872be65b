package io.evenkeel.lab.routing;

import static io.evenkeel.lab.harness.Backend.Protocol.GRPC;
import static io.evenkeel.lab.harness.Backend.Protocol.HTTP1;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.lab.harness.Backend;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.FixedService;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Server;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@ExtendWith(LabExtension.class)
class ShardsIT {
    @ParameterizedTest
    @EnumSource
    void aNameWithLabelsReachesOnlyThoseEndpointsAndFollowsAMove(ClientKind kind, Lab lab, Server serve) {
        String service = "sharded-" + kind;
        String shard = service + "~shard=3~tier=hot";
        List<Backend> backends = Backend.fleet(lab, GRPC, 3);
        label(serve, service, backends, 3, 3, 4);
        Client client = kind == ClientKind.ENVOY
                ? kind.start(lab, serve.xds(), "--services=" + shard + "," + service)
                : kind.start(lab, serve.xds());

        FixedService asked = new FixedService(serve, shard, backends);
        asked.awaitShares(client, 1, 2, 0);
        assertThat(backends.get(2).calls()).isZero();
        client.awaitReaching(service, backends);

        label(serve, service, backends, 3, 4, 3);
        asked.awaitShares(client, 1, 0, 3);
    }

    @Test
    void labelsReachEnvoyAsEndpointMetadata(Lab lab, Server serve) {
        List<Backend> backends = Backend.fleet(lab, HTTP1, 2);
        label(serve, "labelled", backends, 3, 4);

        Envoy envoy = Envoy.start(lab, serve.xds(), "--services=labelled");

        assertThat(envoy.admin("/config_dump?include_eds&resource=dynamic_endpoint_configs")
                        .findValues("envoy.lb"))
                .extracting(labels -> labels.path("shard").asText() + " "
                        + labels.path("tier").asText())
                .containsExactlyInAnyOrder("3 hot", "4 hot");
    }

    /** The weights are 1, 2, 3 and so on. */
    private static void label(Server serve, String service, List<Backend> backends, int... shards) {
        serve.configure(
                service,
                IntStream.range(0, shards.length)
                        .mapToObj(i -> "  - {address: '%s', weight: %d, labels: {shard: %d, tier: hot}}\n"
                                .formatted(backends.get(i).address(), i + 1, shards[i]))
                        .collect(Collectors.joining("", "strategy: static\nendpoints:\n", "")));
        Lab.await(service + " to be published")
                .until(() -> serve.weights(service).size() == shards.length);
    }
}
