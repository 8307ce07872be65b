package io.evenkeel.core.xds;

import static io.evenkeel.core.xds.ResourceType.ASSIGNMENT;
import static io.evenkeel.core.xds.ResourceType.CLUSTER;
import static io.evenkeel.core.xds.ResourceType.LISTENER;
import static io.evenkeel.core.xds.ResourceType.ROUTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import io.envoyproxy.controlplane.cache.Resources;
import io.envoyproxy.envoy.config.cluster.v3.Cluster;
import io.envoyproxy.envoy.config.core.v3.Node;
import io.envoyproxy.envoy.config.endpoint.v3.ClusterLoadAssignment;
import io.envoyproxy.envoy.service.cluster.v3.ClusterDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.discovery.v3.AggregatedDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryResponse;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.db.Stored;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.proto.v1.ClientStatus;
import io.evenkeel.proto.v1.FollowersQuery;
import io.evenkeel.proto.v1.Following;
import io.evenkeel.testkit.Records;
import io.grpc.Status;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SotwTest {
    private final Rig rig = Rig.settled();
    private final Wire<DiscoveryRequest, DiscoveryResponse> ads = ads(rig);

    @AfterEach
    void stop() {
        rig.close();
    }

    @Test
    void aChangeOfWeightsSendsThatAssignmentAlone() {
        subscribe(ads, CLUSTER);
        subscribe(ads, ASSIGNMENT, "a", "b");

        rig.put("b", 1, 3);

        DiscoveryResponse response = ads.take();
        assertThat(names(response)).containsExactly("b");
        assertThat(Rig.weights(response.getResources(0))).containsExactly(1, 3);
    }

    @Test
    void aNewRevisionWithTheSameWeightsSendsNothing() {
        subscribe(ads, ASSIGNMENT, "a");
        rig.put("a", 1, 1);
        assertThat(ads.received).isEmpty();
    }

    @Test
    void clustersAndListenersAlwaysComeAllTogether() {
        subscribe(ads, CLUSTER);
        Wire<DiscoveryRequest, DiscoveryResponse> grpc = ads(rig);
        subscribe(grpc, LISTENER, "a", "c");

        rig.put("c", 1);

        DiscoveryResponse clusters = ads.take();
        assertThat(names(clusters)).containsExactlyInAnyOrder("a", "b", "c");
        assertThat(names(grpc.take())).containsExactlyInAnyOrder("a", "c");

        ads.send(ack(clusters).build());
        rig.remove("b");
        DiscoveryResponse fewer = ads.take();
        assertThat(names(fewer)).containsExactlyInAnyOrder("a", "c");
        assertThat(fewer.getVersionInfo()).isNotEqualTo(clusters.getVersionInfo());
    }

    @Test
    void aServiceThatDoesNotExistYetHoldsUpNoOtherAndComesWhenItAppears() {
        assertThat(names(subscribe(ads, ASSIGNMENT, "a", "later"))).containsExactly("a");
        rig.put("later", 5);
        assertThat(names(ads.take())).containsExactly("later");
    }

    @Test
    void aRemovedServicesAssignmentIsEmptiedOnceAndFilledWhenItReturns() {
        subscribe(ads, ASSIGNMENT, "a", "b");

        rig.remove("a");
        DiscoveryResponse emptied = ads.take();
        assertThat(names(emptied)).containsExactly("a");
        assertThat(Rig.weights(emptied.getResources(0))).isEmpty();
        ads.send(ack(emptied, "a", "b").build());
        assertThat(ads.received).isEmpty();

        rig.put("a", 1, 1);
        assertThat(Rig.weights(ads.take().getResources(0))).containsExactly(1, 1);
    }

    @Test
    void anAssignmentThatWasRemovedWhileItsClientWasAwayIsEmptiedWhenItReturns() {
        String held = subscribe(ads, ASSIGNMENT, "a").getVersionInfo();
        rig.remove("a");
        Wire<DiscoveryRequest, DiscoveryResponse> returning = ads(rig);

        returning.send(request(ASSIGNMENT, "a").setVersionInfo(held).build());

        assertThat(Rig.weights(returning.take().getResources(0))).isEmpty();
    }

    @Test
    void aWorkerThatHasJustStartedEmptiesWhatItSawRemovedAndWaitsForWhatItHasNotSeen() {
        try (Rig starting = new Rig()) {
            starting.put("a", 1);
            Wire<DiscoveryRequest, DiscoveryResponse> envoy = ads(starting);
            envoy.send(request(ASSIGNMENT, "a", "b").setVersionInfo("store-z/9").build());
            DiscoveryResponse first = envoy.take();
            assertThat(names(first)).containsExactly("a");
            envoy.send(ack(first, "a", "b").build());

            starting.remove("a");

            assertThat(names(envoy.take())).containsExactly("a");
        }
    }

    @Test
    void noServiceIsTakenAwayWhileAWipedStoreIsStillBeingRefilled() {
        subscribe(ads, CLUSTER);
        rig.identity = "store-b";
        rig.remove("a", "b");

        for (String service : List.of("a", "b")) {
            rig.advance(XdsServer.REFILL_PATIENCE.minusSeconds(1));
            rig.put(service, 1, 1);
        }
        rig.advance(XdsServer.NEW_STORE_GRACE);

        assertThat(ads.received).isEmpty();
    }

    @Test
    void aClientThatTakesEveryClusterIsToldApartFromOneThatNamesAService() {
        rig.put("c", 1);
        subscribe(ads, CLUSTER);
        subscribe(ads, ASSIGNMENT, "a", "b");
        subscribe(ads(rig), ASSIGNMENT, "b");

        FollowersQuery query = FollowersQuery.newBuilder()
                .addAllServices(List.of("a", "b", "c"))
                .build();

        assertThat(rig.xds.connectedClients().followers(query).getServicesMap())
                .isEqualTo(Map.of("a", Following.WITH_ALL_SERVICES, "b", Following.BY_NAME));
    }

    @Test
    void aTableThatWasNeverReadIsNotDeletedFromAClientThatMayHoldIt() {
        String held = subscribe(ads, CLUSTER).getVersionInfo();
        rig.damage("c");
        rig.put("d", 1);
        Wire<DiscoveryRequest, DiscoveryResponse> returning = ads(rig);
        returning.send(request(CLUSTER).setVersionInfo(held).build());

        assertThat(returning.received).isEmpty();
        assertThat(names(subscribe(returning, ASSIGNMENT, "b"))).containsExactly("b");
        assertThat(names(subscribe(ads(rig), CLUSTER))).containsExactlyInAnyOrder("a", "b", "d");

        rig.put("c", 1);

        assertThat(names(returning.received.element())).containsExactlyInAnyOrder("a", "b", "c", "d");
    }

    @Test
    void anEditedClusterIsFollowedByItsUnchangedAssignment() {
        subscribe(ads, CLUSTER);
        subscribe(ads, ASSIGNMENT, "a", "b");

        rig.put(Rig.table("a", Records.with(ClientSettings.DEFAULTS, "picker", ClientSettings.Picker.P2C), 1, 1));

        assertThat(ads.received)
                .extracting(DiscoveryResponse::getTypeUrl)
                .containsExactly(CLUSTER.url(), ASSIGNMENT.url());
        ads.received.remove();
        assertThat(names(ads.take())).containsExactly("a");
    }

    @Test
    void aRefusedVersionIsCountedShownAndNotSentAgain() {
        DiscoveryResponse accepted = subscribe(ads, ASSIGNMENT, "a");
        rig.put("a", 1, 2);

        ads.send(ack(ads.take(), "a")
                .setVersionInfo(accepted.getVersionInfo())
                .setErrorDetail(com.google.rpc.Status.newBuilder().setMessage("bad\nweights"))
                .build());
        rig.put("a", 1, 2);

        assertThat(ads.received).isEmpty();
        assertThat(rig.meters
                        .counter("evenkeel.xds.nacks", "type", "assignment")
                        .count())
                .isEqualTo(1);
        ClientStatus.Holding holding = rig.clients().get(0).getHoldings(0);
        assertThat(holding.getRefusal().getValue()).isEqualTo("bad weights");
        assertThat(holding.getVersion().getValue()).isEqualTo(accepted.getVersionInfo());

        rig.put("a", 1, 3);
        ads.send(ack(ads.take(), "a").build());
        assertThat(rig.clients().get(0).getHoldings(0).hasRefusal()).isFalse();
    }

    @Test
    void aRefusalStandsUntilThatServiceIsAcceptedOrDropped() {
        subscribe(ads, ASSIGNMENT, "a", "b");
        rig.put("a", 1, 2);
        ads.send(ack(ads.take(), "a", "b")
                .setErrorDetail(com.google.rpc.Status.newBuilder().setMessage("bad"))
                .build());

        rig.put("b", 1, 2);
        DiscoveryResponse other = ads.take();
        ads.send(ack(other, "a", "b").build());
        ClientStatus.Holding holding = rig.clients().get(0).getHoldings(0);
        assertThat(holding.getRefusal().getValue()).isEqualTo("bad");
        assertThat(holding.getVersion().getValue()).isEqualTo("store-a/2");

        ads.send(ack(other, "b").build());
        assertThat(rig.xds.connectedClients().refusing()).isZero();
    }

    @Test
    void moreNewServicesAtOnceThanAStreamFollowsStillReachIt() {
        try (Rig starting = new Rig()) {
            Wire<DiscoveryRequest, DiscoveryResponse> early = ads(starting);
            starting.put("a", 1);
            early.send(request(ASSIGNMENT, "c").build());
            starting.revision++;
            starting.apply(
                    Stream.of("b", "c", "d")
                            .collect(Collectors.toMap(
                                    name -> name,
                                    name -> new Stored<>(
                                            Rig.table(name, ClientSettings.DEFAULTS, 1), starting.revision))),
                    Set.of());
            assertThat(names(early.take())).containsExactly("c");
        }
    }

    @Test
    void anOverlongNodeIdEndsTheStreamWithTheReason() {
        ads.send(request(CLUSTER)
                .setNode(Node.newBuilder().setId("n".repeat(Subscription.MAX_NAME_LENGTH + 1)))
                .build());
        assertThat(ads.status.getDescription()).contains("node.id", "at most 1024 characters");
    }

    @Test
    void aRequestWithAStaleNonceDrawsNoResponseAndItsNamesAreNotLost() {
        DiscoveryResponse first = subscribe(ads, ASSIGNMENT, "a");
        rig.put("a", 1, 2);
        DiscoveryResponse second = ads.take();

        ads.send(ack(first, "a", "b").build());
        assertThat(ads.received).isEmpty();

        ads.send(ack(second, "a", "b").build());
        assertThat(names(ads.take())).containsExactly("b");
    }

    @Test
    void aNameThatWasDroppedIsSilentAndIsSentAgainWhenWantedAgain() {
        DiscoveryResponse first = subscribe(ads, ASSIGNMENT, "a", "b");
        ads.send(ack(first, "a").build());
        rig.put("b", 1, 2);
        rig.put("b", 1, 1);
        assertThat(ads.received).isEmpty();

        ads.send(ack(first, "a", "b").build());
        assertThat(names(ads.take())).containsExactly("b");
    }

    @Test
    void anEmptyListMeansNothingOnceANameHasBeenAskedFor() {
        DiscoveryResponse first = subscribe(ads, CLUSTER, "a");
        ads.send(ack(first).build());
        rig.put("c", 1);
        assertThat(ads.received).isEmpty();

        ads.send(ack(first, "*").build());
        assertThat(names(ads.take())).containsExactlyInAnyOrder("a", "b", "c");
    }

    @Test
    void nodeMetadataNarrowsTheWildcard() {
        ads.send(request(CLUSTER)
                .setNode(wanting(Value.newBuilder().setStringValue("b, later")))
                .build());
        assertThat(names(ads.take())).containsExactly("b");
    }

    @Test
    void metadataThatListsNoNamesEndsTheStreamWithTheReason() {
        ads.send(request(CLUSTER)
                .setNode(wanting(Value.newBuilder().setNumberValue(3)))
                .build());
        assertThat(ads.status.getCode()).isEqualTo(Status.Code.INVALID_ARGUMENT);
        assertThat(ads.status.getDescription()).contains("evenkeel.services");
    }

    @Test
    void theListenerWildcardIsAnsweredWithoutGrpcsListeners() {
        assertThat(subscribe(ads, LISTENER).getResourcesList()).isEmpty();
        rig.put("c", 1);
        assertThat(ads.received).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"gRPC Java, false", "gRPC Go, true"})
    void grpcJavaAloneIsSentNoOutlierDetection(String agent, boolean sent) {
        ads.send(request(CLUSTER, "a").setNode(agent(agent)).build());

        assertThat(Rig.unpack(ads.take().getResources(0), Cluster.class).hasOutlierDetection())
                .isEqualTo(sent);
    }

    @Test
    void theNodeOfTheFirstRequestShapesEveryLaterResponse() {
        ads.send(request(LISTENER, "a").setNode(agent("gRPC C-core linux")).build());
        ads.take();
        assertThat(names(subscribe(ads, ROUTE, "a"))).containsExactly("a");

        ClusterLoadAssignment assignment =
                Rig.unpack(subscribe(ads, ASSIGNMENT, "a").getResources(0), ClusterLoadAssignment.class);

        assertThat(assignment.getEndpointsList())
                .extracting(locality -> locality.getLocality().getSubZone())
                .containsExactly("10.0.0.1:80", "10.0.0.2:80");
    }

    @Test
    void grpcJsHearsOfMembersAtOnceAndOfWeightsRarely() {
        ads.send(request(ASSIGNMENT, "a").setNode(agent("gRPC Node Pure JS")).build());
        ads.send(ack(ads.take(), "a").build());

        rig.put("a", 1, 2);
        assertThat(ads.received).isEmpty();

        rig.put("a", 1, 2, 3);
        ads.send(ack(ads.take(), "a").build());

        rig.put("a", 3, 2, 1);
        assertThat(ads.received).isEmpty();
        rig.advance(XdsStream.NODE_WEIGHT_PERIOD);
        assertThat(Rig.weights(ads.take().getResources(0))).containsExactly(3, 2, 1);
    }

    @Test
    void aClientThatDoesNotAnswerSkipsToTheNewestVersionAndHoldsUpNobody() {
        ads.send(request(ASSIGNMENT, "a").build());
        DiscoveryResponse unanswered = ads.take();
        Wire<DiscoveryRequest, DiscoveryResponse> other = ads(rig);
        subscribe(other, ASSIGNMENT, "a");

        for (int weight = 2; weight <= 100; weight++) {
            rig.put("a", 1, weight);
            other.send(ack(other.take(), "a").build());
        }
        assertThat(ads.received).isEmpty();

        ads.send(ack(unanswered, "a").build());
        assertThat(Rig.weights(ads.take().getResources(0))).containsExactly(1, 100);
    }

    @Test
    void nothingQueuesForAClientThatAnswersButHasStoppedReading() {
        ads.stopReading();
        subscribe(ads, ASSIGNMENT, "a");

        IntStream.rangeClosed(2, 100).forEach(weight -> rig.put("a", 1, weight));
        assertThat(rig.meters
                        .counter("evenkeel.xds.responses", "type", "assignment")
                        .count())
                .isEqualTo(1);

        ads.resumeReading();
        assertThat(Rig.weights(ads.take().getResources(0))).containsExactly(1, 100);
    }

    @Test
    void warmingUpNeedsNoServer() {
        assertThatNoException().isThrownBy(XdsServer::warmUp);
    }

    @Test
    void aClientThatDiesIsForgotten() {
        subscribe(ads, ASSIGNMENT, "a");
        ads.die();
        rig.put("a", 1, 2);
        assertThat(rig.clients()).isEmpty();
        assertThat(rig.meters.get("evenkeel.xds.streams").gauge().value()).isZero();
    }

    @Test
    void nothingIsSentBeforeTheStoreHasBeenRead() {
        try (Rig starting = new Rig()) {
            Wire<DiscoveryRequest, DiscoveryResponse> early = ads(starting);
            early.send(request(CLUSTER).build());
            starting.advance(Duration.ofMinutes(5));
            assertThat(early.received).isEmpty();

            starting.put("a", 1);
            assertThat(names(early.take())).containsExactly("a");
        }
    }

    @Test
    void aWorkerThatIsBehindItsClientWaitsUntilItHasCaughtUp() {
        rig.storeRevision = () -> {
            throw new StoreUnavailableException("down", null);
        };
        ads.send(request(ASSIGNMENT, "a").setVersionInfo("store-a/4").build());
        rig.put("a", 1, 2);
        rig.advance(Duration.ofMinutes(5));
        rig.storeRevision = () -> 4;
        rig.advance(Duration.ofMinutes(5));
        assertThat(ads.received).isEmpty();

        rig.put("b", 1, 2);
        assertThat(Rig.weights(ads.take().getResources(0))).containsExactly(1, 2);
    }

    @Test
    void aClientThatIsAheadOfTheStoreItselfIsServedOnceTheStoreSaysSo() {
        ads.send(request(ASSIGNMENT, "a").setVersionInfo("store-a/900").build());
        assertThat(ads.received).isEmpty();
        rig.advance(XdsServer.REWIND_CHECK_PERIOD);
        assertThat(ads.take().getVersionInfo()).isEqualTo("store-a/1");
    }

    @Test
    void aWildcardThatReconnectsToAnotherWorkerIsNotSentWhatItHolds() {
        String clusters = subscribe(ads, CLUSTER).getVersionInfo();
        String listeners = subscribe(ads, LISTENER).getVersionInfo();
        try (Rig other = Rig.settled()) {
            other.put("a", 1, 7);
            Wire<DiscoveryRequest, DiscoveryResponse> again = ads(other);

            again.send(request(CLUSTER).setVersionInfo(clusters).build());
            again.send(request(LISTENER).setVersionInfo(listeners).build());

            assertThat(again.received).isEmpty();
            assertThat(other.clients().get(0).getHoldingsList())
                    .hasSize(2)
                    .allMatch(holding -> holding.hasVersion() && !holding.getPending());
            // A cluster may have been warming when the old stream broke.
            assertThat(names(subscribe(again, ASSIGNMENT, "a", "b"))).containsExactlyInAnyOrder("a", "b");
            other.remove("b");
            assertThat(names(again.received.element())).containsExactly("a");
        }
    }

    @Test
    void aWildcardThatReconnectsIsSentWhateverWasAddedEditedOrRemovedMeanwhile() {
        String held = subscribe(ads, CLUSTER).getVersionInfo();
        for (Runnable change : List.<Runnable>of(
                () -> rig.put("c", 1),
                () -> rig.put(
                        Rig.table("a", Records.with(ClientSettings.DEFAULTS, "picker", ClientSettings.Picker.P2C), 1)),
                () -> rig.remove("b"))) {
            change.run();
            Wire<DiscoveryRequest, DiscoveryResponse> again = ads(rig);
            again.send(request(CLUSTER).setVersionInfo(held).build());
            held = again.take().getVersionInfo();
        }
    }

    @Test
    void aClientThatReconnectsIsAnsweredIfItNamesAClusterOrWantsOthers() {
        String held = subscribe(ads, CLUSTER).getVersionInfo();
        Wire<DiscoveryRequest, DiscoveryResponse> naming = ads(rig);
        Wire<DiscoveryRequest, DiscoveryResponse> narrowed = ads(rig);

        naming.send(request(CLUSTER, "*", "a").setVersionInfo(held).build());
        narrowed.send(request(CLUSTER)
                .setNode(wanting(Value.newBuilder().setStringValue("b")))
                .setVersionInfo(held)
                .build());

        assertThat(names(naming.take())).containsExactlyInAnyOrder("a", "b");
        assertThat(names(narrowed.take())).containsExactly("b");
    }

    @Test
    void anAcknowledgementThatAlsoChangesTheNamesIsReadInFull() {
        ads.send(request(ASSIGNMENT, "a").build());
        ads.send(ack(ads.take(), "b").build());
        assertThat(names(ads.take())).containsExactly("b");
    }

    @Test
    void aClientOfAnotherStoreIsSentEverything() {
        ads.send(request(CLUSTER).setVersionInfo("store-z/900").build());
        assertThat(names(ads.take())).containsExactlyInAnyOrder("a", "b");
    }

    @Test
    void afterARestartOnAWipedStoreClientsKeepTheirClustersWhileServicesRegister() {
        try (Rig wiped = new Rig()) {
            wiped.put("a", 1);
            Wire<DiscoveryRequest, DiscoveryResponse> envoy = ads(wiped);
            envoy.send(request(CLUSTER).setVersionInfo("store-z/900").build());
            wiped.put("b", 1);
            assertThat(envoy.received).isEmpty();

            wiped.advance(XdsServer.NEW_STORE_GRACE);
            assertThat(names(envoy.take())).containsExactlyInAnyOrder("a", "b");
        }
    }

    @Test
    void whenTheStoreIsWipedUnderUsOnlyServicesThatDoNotComeBackAreDeleted() {
        subscribe(ads, CLUSTER);
        rig.identity = "store-b";
        rig.revision = 0;
        rig.remove("a", "b");
        assertThat(names(subscribe(ads(rig), CLUSTER))).containsExactlyInAnyOrder("a", "b");
        rig.put("a", 1, 1);
        assertThat(ads.received).isEmpty();

        rig.advance(XdsServer.REFILL_PATIENCE);
        DiscoveryResponse response = ads.take();
        assertThat(names(response)).containsExactly("a");
        assertThat(response.getVersionInfo()).startsWith("store-b/");
    }

    @Test
    void clustersServedWithoutAdsPointAtTheBootstrapsCluster() {
        Wire<DiscoveryRequest, DiscoveryResponse> cds = rig.open(ClusterDiscoveryServiceGrpc.getStreamClustersMethod());
        cds.send(DiscoveryRequest.newBuilder().addResourceNames("a").build());

        Cluster cluster = Rig.unpack(cds.take().getResources(0), Cluster.class);

        assertThat(cluster.getEdsClusterConfig()
                        .getEdsConfig()
                        .getApiConfigSource()
                        .getGrpcServices(0)
                        .getEnvoyGrpc()
                        .getClusterName())
                .isEqualTo("evenkeel-xds");
    }

    @Test
    void aTypeThatWeDoNotServeDisturbsNothing() {
        ads.send(DiscoveryRequest.newBuilder()
                .setTypeUrl("type.googleapis.com/envoy.service.runtime.v3.Runtime")
                .addResourceNames("key")
                .build());
        assertThat(names(subscribe(ads, ASSIGNMENT, "a"))).containsExactly("a");
    }

    @Test
    void tooManyNamesOrStreamsAreRefused() {
        ads.send(request(ASSIGNMENT)
                .addAllResourceNames(IntStream.rangeClosed(0, Subscription.MAX_NAMES)
                        .mapToObj(i -> "s" + i)
                        .toList())
                .build());
        assertThat(ads.status.getCode()).isEqualTo(Status.Code.INVALID_ARGUMENT);

        IntStream.range(0, Rig.MAX_STREAMS)
                .forEach(i -> assertThat(ads(rig).status).isNull());
        assertThat(ads(rig).status.getCode()).isEqualTo(Status.Code.RESOURCE_EXHAUSTED);
    }

    private static Wire<DiscoveryRequest, DiscoveryResponse> ads(Rig rig) {
        return rig.open(AggregatedDiscoveryServiceGrpc.getStreamAggregatedResourcesMethod());
    }

    /** Asks, and accepts the answer. */
    private static DiscoveryResponse subscribe(
            Wire<DiscoveryRequest, DiscoveryResponse> wire, ResourceType type, String... names) {
        wire.send(request(type, names).build());
        DiscoveryResponse response = wire.take();
        wire.send(ack(response, names).build());
        return response;
    }

    private static DiscoveryRequest.Builder request(ResourceType type, String... names) {
        return DiscoveryRequest.newBuilder().setTypeUrl(type.url()).addAllResourceNames(List.of(names));
    }

    private static DiscoveryRequest.Builder ack(DiscoveryResponse response, String... names) {
        return DiscoveryRequest.newBuilder()
                .setTypeUrl(response.getTypeUrl())
                .setVersionInfo(response.getVersionInfo())
                .setResponseNonce(response.getNonce())
                .addAllResourceNames(List.of(names));
    }

    private static Node.Builder agent(String name) {
        return Node.newBuilder().setUserAgentName(name);
    }

    private static Node.Builder wanting(Value.Builder services) {
        return Node.newBuilder().setMetadata(Struct.newBuilder().putFields("evenkeel.services", services.build()));
    }

    private static List<String> names(DiscoveryResponse response) {
        return response.getResourcesList().stream()
                .map(Resources::getResourceName)
                .toList();
    }
}
