package io.evenkeel.core.xds;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.rpc.Status;
import io.envoyproxy.envoy.config.core.v3.Node;
import io.envoyproxy.envoy.service.discovery.v3.AggregatedDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryResponse;
import io.evenkeel.proto.v1.Lag;
import io.evenkeel.proto.v1.LagQuery;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@code drain --wait} relies on. */
class LagTest {
    private final Rig rig = Rig.settled();

    @AfterEach
    void stop() {
        rig.close();
    }

    @Test
    void aClientIsBehindUntilItAcceptsTheChange() {
        Follower quick = new Follower("quick", "a");
        Follower slow = new Follower("slow", "a");
        var unrelated = new Follower("unrelated", "b");

        rig.put("a", 1);
        quick.accept();

        assertThat(lag(rig.revision))
                .isEqualTo(Lag.newBuilder()
                        .setStreams(2)
                        .setBehind(1)
                        .addNodes("slow")
                        .build());
        assertThat(unrelated.wire.received).isEmpty();
        slow.accept();
        assertThat(lag(rig.revision)).isEqualTo(Lag.newBuilder().setStreams(2).build());
    }

    @Test
    void aRefusalIsNoAcknowledgement() {
        Follower follower = new Follower("fussy", "a");

        rig.put("a", 1);
        follower.wire.send(follower.answer()
                .setErrorDetail(Status.newBuilder().setMessage("no"))
                .build());

        assertThat(lag(rig.revision).getNodesList()).containsExactly("fussy");
    }

    @Test
    void acceptingAnEarlierTableIsNotEnoughAndALaterOneIsNotNeeded() {
        Follower follower = new Follower("slow", "a");
        rig.put("a", 2, 1);
        rig.put("a", 1);
        long drained = rig.revision;

        follower.accept();
        assertThat(lag(drained).getBehind()).isOne();
        rig.put("a", 2);
        rig.put("a", 3);
        follower.accept();
        assertThat(lag(drained).getBehind()).isZero();
    }

    @Test
    void aClientWhoseAssignmentIsTheSameIsNotWaitedFor() {
        Follower follower = new Follower("unaffected", "a");

        rig.put("a", 1, 1);

        assertThat(follower.wire.received).isEmpty();
        assertThat(lag(rig.revision).getBehind()).isZero();
    }

    @Test
    void everyClientOfAWorkerThatLacksTheTableIsBehind() {
        var unused = new Follower("content", "a");

        assertThat(lag(rig.revision + 1).getNodesList()).containsExactly("content");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aLaterVersionOfAnotherServiceIsNoProofOfThisOnesTable(boolean accepts) {
        Follower both = new Follower("both", "a", "b");
        rig.put("b", 2, 1);
        rig.put("b", 3, 1);
        long drained = rig.revision + 1;

        rig.whilePushesStall(() -> {
            rig.put("a", 1);
            rig.put("b", 4, 1);
            both.accept();
            both.accept();
            assertThat(lag(drained).getBehind()).isOne();
        });

        assertThat(lag(drained).getBehind()).isOne();
        DiscoveryRequest.Builder answer = both.answer();
        if (!accepts) {
            answer.getErrorDetailBuilder().setMessage("no");
        }
        both.wire.send(answer.build());
        assertThat(lag(drained).getBehind()).isEqualTo(accepts ? 0 : 1);
    }

    @Test
    void aCrowdOnOneConnectionIsFollowedAsItGrowsAndShrinks() {
        List<Follower> crowd = Stream.generate(() -> new Follower("crowd", "a"))
                .limit(Rig.MAX_STREAMS)
                .collect(Collectors.toCollection(ArrayList::new));

        while (!crowd.isEmpty()) {
            rig.put("a", 1, 1 + crowd.size());
            assertThat(lag(rig.revision).getBehind()).isEqualTo(crowd.size());
            crowd.forEach(Follower::accept);
            crowd.remove(0).wire.die();
        }

        assertThat(lag(rig.revision + 1).getBehind()).isZero();
    }

    private Lag lag(long revision) {
        return rig.xds
                .connectedClients()
                .lag(LagQuery.newBuilder()
                        .setService("a")
                        .setRevision(revision)
                        .setMaxNodes(10)
                        .build())
                .build();
    }

    private final class Follower {
        final Wire<DiscoveryRequest, DiscoveryResponse> wire =
                rig.open(AggregatedDiscoveryServiceGrpc.getStreamAggregatedResourcesMethod());
        private final DiscoveryRequest request;

        Follower(String node, String... services) {
            request = DiscoveryRequest.newBuilder()
                    .setNode(Node.newBuilder().setId(node))
                    .setTypeUrl(ResourceType.ASSIGNMENT.url())
                    .addAllResourceNames(List.of(services))
                    .build();
            wire.send(request);
            accept();
        }

        void accept() {
            wire.send(answer().build());
        }

        DiscoveryRequest.Builder answer() {
            DiscoveryResponse response = wire.take();
            return request.toBuilder().setVersionInfo(response.getVersionInfo()).setResponseNonce(response.getNonce());
        }
    }
}
