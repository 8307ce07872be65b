package io.evenkeel.core.xds;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import io.envoyproxy.envoy.config.core.v3.Node;
import io.envoyproxy.envoy.config.endpoint.v3.ClusterLoadAssignment;
import io.envoyproxy.envoy.config.endpoint.v3.LocalityLbEndpoints;
import io.envoyproxy.envoy.service.discovery.v3.AggregatedDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryResponse;
import io.evenkeel.api.Address;
import io.evenkeel.api.AffinitySettings;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Limits;
import io.evenkeel.api.RoutingTable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LargeServicesTest {
    private static final int GRPC_MESSAGE_LIMIT = 4 << 20;
    private static final ClientSettings USUAL = ClientSettings.DEFAULTS;
    private static final ClientSettings SPREAD = new ClientSettings(
            USUAL.picker(),
            USUAL.subset(),
            false,
            Map.of("east", Map.of("east", 50.0, "west", 50.0)),
            USUAL.level(),
            USUAL.cluster());

    private final Rig rig = Rig.settled();

    @AfterEach
    void stop() {
        rig.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"gRPC Java", "gRPC Go", "gRPC C-core linux", "gRPC Node Pure JS"})
    void endpointsOfLikeWeightShareALocalityButForThoseOfASmallService(String agent) {
        rig.put(new RoutingTable("small", ClientSettings.DEFAULTS, endpoints(0, 200)));
        rig.put(new RoutingTable("large", ClientSettings.DEFAULTS, endpoints(0, 2_000)));

        Map<String, ClusterLoadAssignment> sent = new Subscriber(agent, "small", "large").take();

        assertThat(sent.get("small").getEndpointsList()).hasSize(200);
        assertThat(sent.get("large").getEndpointsList()).hasSizeBetween(10, 30);
        assertThat(rows(sent.get("large"))).isEqualTo(2_000);
    }

    @Test
    void armeriaKeepsALocalityForEachEndpoint() {
        rig.put(new RoutingTable("large", ClientSettings.DEFAULTS, endpoints(0, 400)));

        assertThat(new Subscriber("armeria", "large").take().get("large").getEndpointsList())
                .hasSize(400);
    }

    @Test
    void theLargestServiceFitsAGrpcMessageWithARingAndWithOtherDatacentersToo() {
        List<Endpoint> most = endpoints(0, Limits.ENDPOINTS_PER_SERVICE);
        for (RoutingTable table : List.of(
                new RoutingTable(
                        "ring",
                        USUAL.withAffinity(
                                Optional.of(AffinitySettings.by(AffinitySettings.KeySource.HEADER, "x-key"))),
                        most),
                new RoutingTable(
                        "spread", SPREAD, most, Map.of(), Map.of("west", endpoints(1, most.size())), Set.of(), false),
                new RoutingTable("plain", USUAL, most))) {
            rig.put(table);
        }

        Map<String, ClusterLoadAssignment> sent = new Subscriber("gRPC Go", "ring", "spread", "plain").take();

        assertThat(Maps.transformValues(sent, LargeServicesTest::rows))
                .isEqualTo(Map.of("ring", 50_000, "spread", 35_000, "plain", 50_000));
    }

    @Property(seed = "1", tries = 30)
    void shardsThatAreTakenOverFromTheLastTableAreAsIfBuiltAnew(@ForAll long seed) {
        Random random = new Random(seed);
        ClientNode client = ClientNode.of(Node.getDefaultInstance(), true, false, "east");
        List<List<Endpoint>> sites = List.of(new ArrayList<>(endpoints(0, 12)), new ArrayList<>(endpoints(1, 12)));
        ServiceResources resources = null;
        for (int revision = 1; revision < 30; revision++) {
            List<Endpoint> site = sites.get(random.nextInt(2));
            int row = random.nextInt(site.size());
            int weight = random.nextInt(3);
            site.set(
                    row,
                    new Endpoint(
                            site.get(row).address(),
                            "",
                            "z" + random.nextInt(2),
                            Map.of("a", "" + random.nextInt(4), "b", "" + random.nextInt(2)),
                            weight,
                            weight == 0 ? Endpoint.State.DRAINING : Endpoint.State.ACTIVE,
                            Map.of(),
                            1));
            RoutingTable table = new RoutingTable(
                    "s",
                    random.nextInt(10) == 0 ? USUAL : SPREAD,
                    sites.get(0),
                    Map.of(),
                    Map.of("west", sites.get(1)),
                    Set.of(),
                    false);
            XdsVersion version = new XdsVersion("store", revision);
            resources = new ServiceResources(table, version, "east", false, resources);

            for (String name : List.of("s", "s~a=0", "s~a=1", "s~a=2~b=0", "s~b=1", "s~a=9")) {
                EncodedResource taken = resources.get(ResourceType.ASSIGNMENT, name, client);
                assertThat(taken.body())
                        .isEqualTo(new ServiceResources(table, version, "east")
                                .get(ResourceType.ASSIGNMENT, name, client)
                                .body());
                assertThat(taken.version()).isSameAs(version);
            }
        }
    }

    @Test
    void aShardThatAChangeDoesNotConcernIsNotBuiltAgain() {
        List<Endpoint> endpoints = IntStream.range(0, 3)
                .mapToObj(i -> new Endpoint(
                        Address.parse("10.0.0.1:" + (i + 1)),
                        "",
                        "",
                        Map.of("shard", "" + i % 2),
                        1,
                        Endpoint.State.ACTIVE,
                        Map.of(),
                        1))
                .toList();
        XdsVersion version = new XdsVersion("store", 1);
        ClientNode client = ClientNode.of(Node.getDefaultInstance(), true, false, "east");
        ServiceResources before =
                new ServiceResources(new RoutingTable("s", ClientSettings.DEFAULTS, endpoints), version, "east");
        EncodedResource even = before.get(ResourceType.ASSIGNMENT, "s~shard=0", client);
        EncodedResource odd = before.get(ResourceType.ASSIGNMENT, "s~shard=1", client);

        ServiceResources after = new ServiceResources(
                new RoutingTable("s", ClientSettings.DEFAULTS, endpoints.subList(0, 2)),
                version,
                "east",
                false,
                before);

        assertThat(after.get(ResourceType.ASSIGNMENT, "s~shard=1", client)).isSameAs(odd);
        assertThat(after.get(ResourceType.ASSIGNMENT, "s~shard=0", client).digest())
                .isNotEqualTo(even.digest());
    }

    @Test
    void aChangeToOneOfManyShardsArrivesThoughTheyAreLookedAtInParts() {
        int shards = 2 * Subscription.NAMES_AT_A_TIME + 1;
        List<Endpoint> endpoints = IntStream.range(0, shards)
                .mapToObj(i -> new Endpoint(
                        Address.parse("10.0.0.1:" + (i + 1)),
                        "",
                        "",
                        Map.of("shard", "" + i),
                        1,
                        Endpoint.State.ACTIVE,
                        Map.of(),
                        1))
                .toList();
        rig.put(new RoutingTable("s", ClientSettings.DEFAULTS, endpoints));
        Subscriber client = new Subscriber(
                "envoy",
                IntStream.range(0, shards).mapToObj(i -> "s~shard=" + i).toArray(String[]::new));
        assertThat(client.take()).hasSize(shards);

        // Names are looked at in no order, so it takes several to have one come late.
        for (int gone = 1; gone <= 10; gone++) {
            rig.put(new RoutingTable("s", ClientSettings.DEFAULTS, endpoints.subList(0, shards - gone)));
            rig.advance(Duration.ZERO);

            assertThat(client.take()).containsOnlyKeys("s~shard=" + (shards - gone));
        }
    }

    /** With the longest addresses that there are. */
    private static List<Endpoint> endpoints(int site, int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> Endpoint.active(
                        Address.parse("[2001:1db8:1111:1111:1111:%x:%x:%x]:65535"
                                .formatted(0x1000 + site, 0x1000 + i / 256, 0x1000 + i % 256)),
                        7_000 + 7 * (i % 1_000)))
                .toList();
    }

    private static int rows(ClusterLoadAssignment assignment) {
        return assignment.getEndpointsList().stream()
                .mapToInt(LocalityLbEndpoints::getLbEndpointsCount)
                .sum();
    }

    /** A client that acknowledges every response, and takes none that gRPC would not. */
    private final class Subscriber {
        private final Wire<DiscoveryRequest, DiscoveryResponse> wire =
                rig.open(AggregatedDiscoveryServiceGrpc.getStreamAggregatedResourcesMethod());
        private final DiscoveryRequest.Builder request =
                DiscoveryRequest.newBuilder().setTypeUrl(ResourceType.ASSIGNMENT.url());

        Subscriber(String agent, String... names) {
            wire.send(request.setNode(Node.newBuilder().setUserAgentName(agent))
                    .addAllResourceNames(List.of(names))
                    .build());
        }

        Map<String, ClusterLoadAssignment> take() {
            Map<String, ClusterLoadAssignment> all = new HashMap<>();
            while (!wire.received.isEmpty()) {
                DiscoveryResponse response = wire.take();
                assertThat(response.getSerializedSize()).isLessThan(GRPC_MESSAGE_LIMIT);
                response.getResourcesList().stream()
                        .map(resource -> Rig.unpack(resource, ClusterLoadAssignment.class))
                        .forEach(assignment -> assertThat(all.put(assignment.getClusterName(), assignment))
                                .isNull());
                wire.send(request.setVersionInfo(response.getVersionInfo())
                        .setResponseNonce(response.getNonce())
                        .build());
            }
            return all;
        }
    }
}
