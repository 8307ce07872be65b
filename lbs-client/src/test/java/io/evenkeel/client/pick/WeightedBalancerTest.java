package io.evenkeel.client.pick;

import static io.evenkeel.client.pick.FakeChannel.endpoint;
import static io.grpc.ConnectivityState.CONNECTING;
import static io.grpc.ConnectivityState.IDLE;
import static io.grpc.ConnectivityState.READY;
import static io.grpc.ConnectivityState.TRANSIENT_FAILURE;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.LibraryNames;
import io.evenkeel.client.pick.FakeChannel.Connection;
import io.grpc.EquivalentAddressGroup;
import io.grpc.LoadBalancer;
import io.grpc.LoadBalancerRegistry;
import io.grpc.Status;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class WeightedBalancerTest {
    @AutoClose
    private final FakeChannel channel = new FakeChannel();

    private final LoadBalancer balancer = LoadBalancerRegistry.getDefaultRegistry()
            .getProvider(LibraryNames.WEIGHTED_ROUND_ROBIN)
            .newLoadBalancer(channel);

    @Test
    void onlyReadyEndpointsArePickedAndADroppedConnectionIsDialledAgain() {
        resolve(endpoint("a", 1, 0), endpoint("b", 3, 0));
        assertThat(channel.state).isEqualTo(CONNECTING);

        channel.to("a").becomes(READY);
        assertThat(picks(4)).containsOnly("a");
        channel.to("b").becomes(READY);
        assertThat(picks(4)).containsExactlyInAnyOrder("a", "b", "b", "b");

        channel.to("b").becomes(IDLE);
        assertThat(picks(4)).containsOnly("a");
        assertThat(channel.to("b").dials).isEqualTo(2);
    }

    @Test
    void anUpdateClosesOnlyTheConnectionsThatAreNoLongerListedAndThoseAMomentLater() {
        resolve(endpoint("a", 1, 0), endpoint("b", 1, 0), endpoint("c", 1, 0));
        channel.connections.forEach(connection -> connection.becomes(READY));

        resolve(endpoint("b", 2, 0), endpoint("a", 1, 0));
        channel.to("c").becomes(IDLE);

        assertThat(picks(3)).containsExactlyInAnyOrder("a", "b", "b");
        assertThat(channel.connections).extracting(each -> each.dials).containsExactly(1, 1, 1);
        assertThat(channel.connections).noneMatch(each -> each.closed);
        channel.fireTimers();
        assertThat(channel.connections).extracting(each -> each.closed).containsExactly(false, false, true);
        resolve(endpoint("b", 2, 0));
        balancer.shutdown();
        assertThat(channel.connections).allMatch(each -> each.closed);
    }

    @Test
    void onceAllHaveFailedCallsFailAtOnceThroughFurtherAttempts() {
        resolve(endpoint("a", 1, 0), endpoint("b", 1, 0));
        channel.to("a").becomes(TRANSIENT_FAILURE);
        assertThat(channel.state).isEqualTo(CONNECTING);

        channel.to("b").becomes(TRANSIENT_FAILURE);
        channel.to("a").becomes(CONNECTING);
        resolve(endpoint("a", 2, 0), endpoint("b", 1, 0));

        assertThat(channel.state).isEqualTo(TRANSIENT_FAILURE);
        assertThat(channel.picker.pickSubchannel(null).getStatus().getDescription())
                .isEqualTo("a refused");
        channel.to("a").becomes(READY);
        assertThat(picks(2)).containsOnly("a");
    }

    @Test
    void theNextPriorityIsDialledOnlyWhenNeededAndGivesTheTrafficBack() {
        resolve(endpoint("far", 1, 1), endpoint("near", 1, 0));
        channel.to("near").becomes(READY);
        channel.fireTimers();
        assertThat(channel.to("far").dials).isZero();

        channel.to("near").becomes(TRANSIENT_FAILURE);
        assertThat(channel.to("far").dials).isOne();
        channel.to("far").becomes(READY);
        assertThat(picks(2)).containsOnly("far");

        channel.to("near").becomes(READY);
        assertThat(picks(2)).containsOnly("near");
    }

    @Test
    void aPriorityThatNeitherAnswersNorRefusesIsPassedOverAfterAWhile() {
        resolve(endpoint("near", 1, 0), endpoint("far", 1, 1));
        assertThat(channel.to("far").dials).isZero();

        channel.fireTimers();

        assertThat(channel.to("far").dials).isOne();
        channel.to("far").becomes(READY);
        assertThat(picks(2)).containsOnly("far");
    }

    @Test
    void theListOutlastsAResolversErrorButNotAnEmptyList() {
        resolve(endpoint("a", 1, 0));
        channel.to("a").becomes(READY);

        balancer.handleNameResolutionError(Status.UNAVAILABLE);
        assertThat(picks(1)).containsOnly("a");

        assertThat(resolve().getDescription()).isEqualTo("cart has no endpoints");
        assertThat(channel.state).isEqualTo(TRANSIENT_FAILURE);
    }

    @Test
    void repeatsCountOnceAndAMissingOrZeroWeightCountsAsOne() {
        resolve(
                new EquivalentAddressGroup(InetSocketAddress.createUnresolved("a", 1)),
                endpoint("b", 0, 0),
                endpoint("b", 9, 0));
        channel.connections.forEach(connection -> connection.becomes(READY));

        assertThat(picks(4)).containsExactlyInAnyOrder("a", "a", "b", "b");
    }

    private Status resolve(EquivalentAddressGroup... endpoints) {
        return balancer.acceptResolvedAddresses(LoadBalancer.ResolvedAddresses.newBuilder()
                .setAddresses(List.of(endpoints))
                .build());
    }

    private List<String> picks(int count) {
        return Stream.generate(() -> channel.picker.pickSubchannel(null))
                .limit(count)
                .map(result -> ((Connection) result.getSubchannel()).name)
                .toList();
    }
}
