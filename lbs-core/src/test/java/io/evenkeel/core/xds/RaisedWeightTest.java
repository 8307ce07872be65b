package io.evenkeel.core.xds;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import io.envoyproxy.envoy.config.core.v3.Node;
import io.envoyproxy.envoy.service.discovery.v3.AggregatedDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryResponse;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.RaisedWeight;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.testkit.Records;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class RaisedWeightTest {
    private static final Node ENVOY =
            Node.newBuilder().setId("one").setUserAgentName("envoy").build();
    private static final Duration LASTS = Duration.ofSeconds(15);
    private static final Duration MOST_OF_IT = Duration.ofSeconds(10);

    private final Rig rig = Rig.settled();

    @AfterEach
    void stop() {
        rig.close();
    }

    @Test
    void itEndsAtItsDeadlineThoughTheStoreSaysNoMore() {
        rig.put(raised(1, 100));
        Follower envoy = new Follower(ENVOY, "");
        assertThat(envoy.weights()).containsExactly(150, 100);

        rig.advance(MOST_OF_IT);
        assertThat(envoy.weights()).containsExactly(150, 100);
        rig.advance(MOST_OF_IT);

        assertThat(envoy.weights()).containsExactly(100, 100);
        assertThat(rig.meters.counter("evenkeel.squeezes.expired").count()).isEqualTo(1);
    }

    @Test
    void aRenewalMovesTheDeadlineAndAnyOtherWriteDoesNot() {
        Follower envoy = new Follower(ENVOY, "");
        rig.put(raised(1, 100));
        rig.advance(MOST_OF_IT);
        rig.put(raised(2, 100));
        rig.advance(MOST_OF_IT);
        rig.put(raised(2, 90));
        assertThat(envoy.weights()).containsExactly(150, 90);

        rig.advance(MOST_OF_IT);
        assertThat(envoy.weights()).containsExactly(100, 90);
        rig.put(raised(2, 80));
        assertThat(envoy.weights()).containsExactly(100, 80);
    }

    @Test
    void aClientThatWasAwayAtTheDeadlineIsToldWhenItComesBack() {
        rig.put(raised(1, 100));
        Follower before = new Follower(ENVOY, "");
        assertThat(before.weights()).containsExactly(150, 100);
        before.wire.die();

        rig.advance(LASTS);

        assertThat(new Follower(ENVOY, before.last.getVersionInfo()).weights()).containsExactly(100, 100);
    }

    @Test
    void oneOfUnknownAgeWaitsForItsRenewal() {
        rig.identity = "store-b";
        rig.put(raised(1, 100));
        Follower envoy = new Follower(ENVOY, "");
        assertThat(envoy.weights()).containsExactly(100, 100);

        rig.put(raised(2, 100));

        assertThat(envoy.weights()).containsExactly(150, 100);
    }

    static List<Node> slowToBackOff() {
        Struct.Builder peer = Struct.newBuilder()
                .putFields(
                        XdsServer.PEER_KEY,
                        Value.newBuilder().setStringValue("east").build());
        return List.of(
                ENVOY.toBuilder().setUserAgentName("gRPC Node Pure JS").build(),
                ENVOY.toBuilder().setMetadata(peer).build());
    }

    @ParameterizedTest
    @MethodSource("slowToBackOff")
    void aClientThatCouldNotBackOffInTimeIsNotSentIt(Node agent) {
        rig.put(Rig.table("a", ClientSettings.DEFAULTS, 100, 100));
        Follower ordinary = new Follower(agent, "");
        ordinary.catchUp();

        rig.put(raised(1, 100));
        Follower newcomer = new Follower(agent, "");
        newcomer.catchUp();

        assertThat(newcomer.last.getResourcesList()).hasSize(1).isEqualTo(ordinary.last.getResourcesList());
    }

    private static RoutingTable raised(long serial, int otherWeight) {
        return Records.with(
                Rig.table("a", ClientSettings.DEFAULTS, 100, otherWeight),
                "raised",
                Optional.of(new RaisedWeight(Address.parse("10.0.0.1:80"), 1.5, LASTS, serial)));
    }

    /** Asks for one assignment, and accepts whatever comes. */
    private final class Follower {
        final Wire<DiscoveryRequest, DiscoveryResponse> wire =
                rig.open(AggregatedDiscoveryServiceGrpc.getStreamAggregatedResourcesMethod());
        DiscoveryResponse last = DiscoveryResponse.getDefaultInstance();

        Follower(Node node, String version) {
            wire.send(request(version).setNode(node).build());
        }

        List<Integer> weights() {
            catchUp();
            return Rig.weights(last.getResources(0));
        }

        void catchUp() {
            while (!wire.received.isEmpty()) {
                last = wire.take();
                wire.send(request(last.getVersionInfo())
                        .setResponseNonce(last.getNonce())
                        .build());
            }
        }

        private static DiscoveryRequest.Builder request(String version) {
            return DiscoveryRequest.newBuilder()
                    .setTypeUrl(ResourceType.ASSIGNMENT.url())
                    .addResourceNames("a")
                    .setVersionInfo(version);
        }
    }
}
