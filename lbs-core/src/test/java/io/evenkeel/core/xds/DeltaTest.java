package io.evenkeel.core.xds;

import static io.evenkeel.core.xds.ResourceType.ASSIGNMENT;
import static io.evenkeel.core.xds.ResourceType.CLUSTER;
import static org.assertj.core.api.Assertions.assertThat;

import io.envoyproxy.envoy.service.discovery.v3.AggregatedDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.discovery.v3.DeltaDiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DeltaDiscoveryResponse;
import io.envoyproxy.envoy.service.discovery.v3.Resource;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.testkit.Records;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.lifecycle.AfterProperty;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class DeltaTest {
    private final Rig rig = Rig.settled();
    private final Wire<DeltaDiscoveryRequest, DeltaDiscoveryResponse> ads = ads(rig);

    @AfterEach
    @AfterProperty
    void stop() {
        rig.close();
    }

    @Test
    void theWildcardGetsOnlyWhatCameOrWent() {
        ads.send(subscribe(CLUSTER).build());
        assertThat(names(accept(ads))).containsExactlyInAnyOrder("a", "b");

        rig.put("c", 1);
        assertThat(names(accept(ads))).containsExactly("c");

        rig.remove("a");
        DeltaDiscoveryResponse removal = accept(ads);
        assertThat(removal.getResourcesList()).isEmpty();
        assertThat(removal.getRemovedResourcesList()).containsExactly("a");
    }

    @Test
    void anAssignmentIsEmptiedAndThenRemoved() {
        ads.send(subscribe(ASSIGNMENT, "a").build());
        accept(ads);

        rig.remove("a");

        DeltaDiscoveryResponse emptied = accept(ads);
        assertThat(Rig.weights(emptied.getResources(0).getResource())).isEmpty();
        assertThat(emptied.getRemovedResourcesList()).isEmpty();
        assertThat(accept(ads).getRemovedResourcesList()).containsExactly("a");
        assertThat(ads.received).isEmpty();
    }

    @Test
    void aMissingNameIsCalledMissingAndComesWhenItAppears() {
        ads.send(subscribe(ASSIGNMENT, "a", "later").build());
        DeltaDiscoveryResponse first = accept(ads);
        assertThat(names(first)).containsExactly("a");
        assertThat(first.getRemovedResourcesList()).containsExactly("later");

        rig.put("later", 1);
        assertThat(names(accept(ads))).containsExactly("later");
    }

    @Test
    void subscribingAgainSendsAgain() {
        ads.send(subscribe(ASSIGNMENT, "a").build());
        accept(ads);
        ads.send(subscribe(ASSIGNMENT, "a").build());
        assertThat(names(accept(ads))).containsExactly("a");
    }

    @Test
    void aNameDroppedUnderAWildcardIsAnsweredEitherWay() {
        ads.send(subscribe(CLUSTER, "*", "a", "never").build());
        accept(ads);

        ads.send(subscribe(CLUSTER)
                .addAllResourceNamesUnsubscribe(List.of("a", "never"))
                .build());

        DeltaDiscoveryResponse response = accept(ads);
        assertThat(names(response)).containsExactly("a");
        assertThat(response.getRemovedResourcesList()).containsExactly("never");
    }

    @Test
    void aClientThatReconnectsIsSentOnlyWhatChangedMeanwhile() {
        rig.put("c", 1);
        ads.send(subscribe(ASSIGNMENT, "a", "b", "c").build());
        Map<String, String> held = versions(accept(ads));
        ads.die();
        rig.put("b", 1, 2);
        rig.remove("c");

        Wire<DeltaDiscoveryRequest, DeltaDiscoveryResponse> again = ads(rig);
        again.send(subscribe(ASSIGNMENT, "a", "b", "c")
                .putAllInitialResourceVersions(held)
                .build());

        DeltaDiscoveryResponse response = accept(again);
        assertThat(names(response)).containsExactlyInAnyOrder("b", "c");
        assertThat(accept(again).getRemovedResourcesList()).containsExactly("c");
    }

    @Test
    void aClusterEditedWhileTheClientWasAwayIsFollowedByItsAssignment() {
        ads.send(subscribe(CLUSTER).build());
        Map<String, String> clusters = versions(accept(ads));
        ads.send(subscribe(ASSIGNMENT, "a", "b").build());
        Map<String, String> assignments = versions(accept(ads));
        ads.die();
        rig.put(Rig.table("a", Records.with(ClientSettings.DEFAULTS, "picker", ClientSettings.Picker.P2C), 1, 1));

        Wire<DeltaDiscoveryRequest, DeltaDiscoveryResponse> again = ads(rig);
        again.send(subscribe(CLUSTER).putAllInitialResourceVersions(clusters).build());
        assertThat(names(accept(again))).containsExactly("a");
        again.send(subscribe(ASSIGNMENT, "a", "b")
                .putAllInitialResourceVersions(assignments)
                .build());
        assertThat(names(accept(again))).containsExactly("a");
    }

    @Test
    void aWorkerThatIsBehindNeitherSendsAnOlderTableNorDeletesANewService() {
        ads.send(subscribe(ASSIGNMENT, "a", "c")
                .putAllInitialResourceVersions(Map.of("a", "store-a/3/x", "c", "store-a/4/y"))
                .build());
        rig.put("a", 1, 2);
        assertThat(ads.received).isEmpty();

        rig.put("c", 1);
        assertThat(accept(ads).getRemovedResourcesList()).isEmpty();
    }

    @Test
    void aRefusedResourceIsNotSentAgain() {
        ads.send(subscribe(ASSIGNMENT, "a", "b").build());
        ads.send(ack(ads.take())
                .setErrorDetail(com.google.rpc.Status.newBuilder().setMessage("no"))
                .build());
        assertThat(ads.received).isEmpty();

        rig.put("b", 1, 2);
        assertThat(names(ads.take())).containsExactly("b");
    }

    @Property(tries = 100, seed = "7")
    void whateverTheOrderOfEventsAClientEndsWithExactlyTheCurrentTablesOfItsNames(@ForAll long seed) {
        Random random = new Random(seed);
        try (Rig own = Rig.settled()) {
            Wire<DeltaDiscoveryRequest, DeltaDiscoveryResponse> wire = ads(own);
            Map<String, List<Integer>> truth = new HashMap<>(Map.of("a", List.of(1, 1), "b", List.of(1, 1)));
            Map<String, List<Integer>> held = new HashMap<>();
            Set<String> wanted = new HashSet<>();
            for (int step = 0; step < 60; step++) {
                String name = String.valueOf("abcd".charAt(random.nextInt(4)));
                switch (random.nextInt(6)) {
                    case 0, 1 -> {
                        int weight = 1 + random.nextInt(3);
                        truth.put(name, List.of(weight));
                        own.put(name, weight);
                    }
                    case 2 -> {
                        truth.remove(name);
                        own.remove(name);
                    }
                    case 3 -> {
                        wanted.add(name);
                        wire.send(subscribe(ASSIGNMENT, name).build());
                    }
                    case 4 -> {
                        wanted.remove(name);
                        held.remove(name);
                        wire.send(subscribe(ASSIGNMENT)
                                .addResourceNamesUnsubscribe(name)
                                .build());
                    }
                    default -> absorb(wire, wanted, held);
                }
            }
            while (!wire.received.isEmpty()) {
                absorb(wire, wanted, held);
            }
            truth.keySet().retainAll(wanted);
            assertThat(held).isEqualTo(truth);
        }
    }

    @Test
    void aTableThatWasNeverReadIsCalledGoneOnlyOnceItIsDeleted() {
        rig.damage("c");
        Wire<DeltaDiscoveryRequest, DeltaDiscoveryResponse> wire = ads(rig);
        wire.send(subscribe(ResourceType.ASSIGNMENT, "a", "c", "none").build());

        assertThat(accept(wire).getRemovedResourcesList()).containsExactly("none");

        rig.remove("c");

        assertThat(accept(wire).getRemovedResourcesList()).containsExactly("c");
    }

    private static void absorb(
            Wire<DeltaDiscoveryRequest, DeltaDiscoveryResponse> wire,
            Set<String> wanted,
            Map<String, List<Integer>> held) {
        if (!wire.received.isEmpty()) {
            DeltaDiscoveryResponse response = accept(wire);
            response.getResourcesList()
                    .forEach(resource -> held.put(resource.getName(), Rig.weights(resource.getResource())));
            response.getRemovedResourcesList().forEach(held::remove);
            held.keySet().retainAll(wanted);
        }
    }

    private static Wire<DeltaDiscoveryRequest, DeltaDiscoveryResponse> ads(Rig rig) {
        return rig.open(AggregatedDiscoveryServiceGrpc.getDeltaAggregatedResourcesMethod());
    }

    private static DeltaDiscoveryResponse accept(Wire<DeltaDiscoveryRequest, DeltaDiscoveryResponse> wire) {
        DeltaDiscoveryResponse response = wire.take();
        wire.send(ack(response).build());
        return response;
    }

    private static DeltaDiscoveryRequest.Builder subscribe(ResourceType type, String... names) {
        return DeltaDiscoveryRequest.newBuilder().setTypeUrl(type.url()).addAllResourceNamesSubscribe(List.of(names));
    }

    private static DeltaDiscoveryRequest.Builder ack(DeltaDiscoveryResponse response) {
        return DeltaDiscoveryRequest.newBuilder()
                .setTypeUrl(response.getTypeUrl())
                .setResponseNonce(response.getNonce());
    }

    private static List<String> names(DeltaDiscoveryResponse response) {
        return response.getResourcesList().stream().map(Resource::getName).toList();
    }

    private static Map<String, String> versions(DeltaDiscoveryResponse response) {
        return response.getResourcesList().stream().collect(Collectors.toMap(Resource::getName, Resource::getVersion));
    }
}
