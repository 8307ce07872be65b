package io.evenkeel.core.xds;

import static org.assertj.core.api.Assertions.assertThat;

import io.envoyproxy.envoy.service.discovery.v3.AggregatedDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.discovery.v3.DeltaDiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryResponse;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.control.routing.Selector;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ShardRequestsTest {
    private final Rig rig = Rig.settled();

    @BeforeEach
    void twoShards() {
        publish(2);
    }

    @AfterEach
    void close() {
        rig.close();
    }

    @Test
    void onlyTheAssignmentOfAShardWithAnEndpointCounts() {
        ask(ResourceType.CLUSTER, "cart~shard=2");
        ask(ResourceType.ASSIGNMENT, "cart", "cart~shard=1", "cart~shard=3", "cart~", "cart~shard=1~a=b", "x~shard=1");
        assertThat(rig.xds.requestedShards()).containsExactly(shard(1));

        publish(3);

        assertThat(rig.xds.requestedShards()).containsExactlyInAnyOrder(shard(1), shard(3));
    }

    @Test
    void aShardCountsUntilItsLastStreamHasEndedHoweverBrieflyItWasAskedFor() {
        var lasting = ask(ResourceType.ASSIGNMENT, "cart~shard=1");
        ask(ResourceType.ASSIGNMENT, "cart~shard=1", "cart~shard=2").die();
        assertThat(rig.xds.requestedShards()).containsExactlyInAnyOrder(shard(1), shard(2));
        assertThat(rig.xds.requestedShards()).containsExactly(shard(1));

        lasting.die();

        assertThat(rig.xds.requestedShards()).containsExactly(shard(1));
        assertThat(rig.xds.requestedShards()).isEmpty();
    }

    @Test
    void aRepeatedSubscriptionOrUnsubscriptionCountsOnce() {
        var wire = rig.open(AggregatedDiscoveryServiceGrpc.getDeltaAggregatedResourcesMethod());
        var request = DeltaDiscoveryRequest.newBuilder().setTypeUrl(ResourceType.ASSIGNMENT.url());
        for (int i = 0; i < 2; i++) {
            wire.send(request.clone().addResourceNamesSubscribe("cart~shard=1").build());
        }
        for (int i = 0; i < 3; i++) {
            wire.send(
                    request.clone().addResourceNamesUnsubscribe("cart~shard=1").build());
        }

        assertThat(rig.xds.requestedShards()).containsExactly(shard(1));
        assertThat(rig.xds.requestedShards()).isEmpty();
    }

    private Wire<DiscoveryRequest, DiscoveryResponse> ask(ResourceType type, String... names) {
        var wire = rig.open(AggregatedDiscoveryServiceGrpc.getStreamAggregatedResourcesMethod());
        wire.send(DiscoveryRequest.newBuilder()
                .setTypeUrl(type.url())
                .addAllResourceNames(List.of(names))
                .build());
        return wire;
    }

    private void publish(int shards) {
        rig.put(new RoutingTable(
                "cart",
                ClientSettings.DEFAULTS,
                IntStream.rangeClosed(1, shards)
                        .mapToObj(i -> new Endpoint(
                                Address.parse("10.0.0." + i + ":80"),
                                "",
                                "",
                                shard(i).labels(),
                                1,
                                Endpoint.State.ACTIVE,
                                Map.of(),
                                1))
                        .toList()));
    }

    private static Selector shard(int number) {
        return new Selector("cart", Map.of("shard", Integer.toString(number)));
    }
}
