package io.evenkeel.control;

import static io.evenkeel.control.Rig.address;
import static io.evenkeel.control.Rig.cpu;
import static io.evenkeel.control.Rig.listed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Endpoint.State;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.Listing;
import io.evenkeel.api.Load;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig.Discovery;
import io.evenkeel.control.strategy.Strategies;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RestoreTest {
    private static final Map<String, Double> STATIC = Map.of("static", 100.0);
    private static final double[] CAPACITIES = {1, 1.37, 1.9, 0.61, 1.11, 2.3, 1};

    private static Rig restore(Discovery discovery, Map<String, Double> strategy, RoutingTable table) {
        return new Rig(Rig.config(discovery, strategy), Strategies.builtIn(), table);
    }

    @ParameterizedTest
    @ValueSource(doubles = {100, 30, 0})
    void nothingIsWrittenUntilReportsArriveAndThenNothingJumps(double pid) {
        Map<String, Double> blend = Map.of("pid", pid, "round_robin", 100 - pid);
        Rig before = new Rig(Rig.BY_REPORT, blend);
        before.balance(80, CAPACITIES);
        RoutingTable published = before.last.table();

        Rig after = restore(Rig.BY_REPORT, blend, published);
        after.pass(100 * Rig.INTERVAL);
        after.report(0, Load.NONE);
        assertThat(after.refresh().table()).isSameAs(published);

        Random random = new Random(1);
        for (int round = 0; round < 20; round++) {
            after.play(1, 7, i -> cpu(Rig.BUSY * after.share(i) / CAPACITIES[i] * (1 + 0.03 * random.nextGaussian())));
            for (int i = 0; i < 7; i++) {
                assertThat(after.row(i).proposals().get("pid"))
                        .isCloseTo(before.row(i).proposals().get("pid"), withinPercentage(2.5));
            }
        }
    }

    @Test
    void listingTheSameEndpointsAgainWritesNothing() {
        Rig before = new Rig(Rig.LISTED, Rig.PID);
        before.balancer.list(listed(1, 1, 1, 1, 1, 1, 1), before.now);
        for (int round = 0; round < 20; round++) {
            before.balance(1, CAPACITIES);
            Rig after = restore(Rig.LISTED, Rig.PID, before.last.table());
            assertThat(after.refresh().table()).isSameAs(before.last.table());
            after.balancer.list(listed(1, 1, 1, 1, 1, 1, 1), after.now);
            assertThat(after.refresh().table()).isSameAs(before.last.table());
        }
    }

    @ParameterizedTest
    @ValueSource(doubles = {100, 50})
    void staticWeightsStandUntilTheListIsKnown(double share) {
        Map<String, Double> blend = Map.of("static", share, "round_robin", 100 - share);
        Rig before = new Rig(Rig.LISTED, blend);
        before.balancer.list(listed(99, 1, 5), before.now);
        before.balancer.drain(Set.of(address(2)));
        Rig after = restore(Rig.LISTED, blend, before.refresh().table());

        after.balancer.drain(Set.of(address(2)));
        after.pass(3 * Rig.INTERVAL);

        assertThat(after.weights()).isEqualTo(before.weights());
    }

    @Test
    void anEndpointThatIsUndrainedMeanwhileWaitsForItsStaticWeight() {
        Rig before = new Rig(Rig.LISTED, STATIC);
        before.balancer.list(listed(99, 1), before.now);
        before.balancer.drain(Set.of(address(1)));
        Rig after = restore(Rig.LISTED, STATIC, before.refresh().table());
        after.balancer.drain(Set.of(address(1)));

        after.balancer.drain(Set.of());
        after.refresh();
        assertThat(after.weights()).containsExactly(10_000, 0);

        after.balancer.list(listed(99, 1), after.now);
        after.refresh();
        assertThat(after.weight(1)).isBetween(1, 200);
    }

    @Test
    void aChangeToStaticWeightsWaitsForTheListThatCameWithIt() {
        Rig rig = new Rig(Rig.LISTED, Rig.PID);
        rig.balancer.list(listed(1, 1), rig.now);
        rig.balance(30, 2, 1);
        int learned = rig.weight(0);
        Listing named = new Listing(new HostPort("web", 80), "", 99, Map.of());

        rig.balancer.configure(Rig.config(new Discovery.Fixed(List.of(named)), STATIC), rig.now);
        rig.refresh();
        assertThat(rig.weight(0)).isCloseTo(learned, withinPercentage(2));

        rig.balancer.list(listed(99, 1), rig.now);
        rig.refresh();
        assertThat(rig.weights()).containsExactly(19_800, 200);
    }

    @Test
    void undrainingAnEndpointThatSaidGoodbyeToThePreviousOwnerGivesItNoTraffic() {
        Rig before = new Rig();
        before.play(1, 2, i -> Load.NONE);
        before.balancer.drain(Set.of(address(0)));
        before.refresh();
        before.report(0, Load.NONE, true, null);
        Rig after = restore(Rig.BY_REPORT, Rig.PID, before.refresh().table());

        after.balancer.drain(Set.of(address(0)));
        after.balancer.drain(Set.of());
        after.refresh();

        assertThat(after.weights()).containsExactly(0, 10_000);
    }

    @Test
    void aPodThatTookAnAddressBetweenOwnersIsANewcomerAndInheritsNoGoodbye() {
        Rig before = new Rig(Rig.LISTED, Rig.PID);
        before.balancer.list(List.of(pod(0, "old"), pod(1, "kept")), before.now);
        before.report(0, Load.NONE, true, null);
        Rig after = restore(Rig.LISTED, Rig.PID, before.refresh().table());

        after.balancer.list(List.of(pod(0, "new"), pod(1, "kept")), after.now);

        assertThat(after.refresh().table().endpoints())
                .extracting(Endpoint::state)
                .containsExactly(State.WARMING, State.ACTIVE);
    }

    private static DiscoveredEndpoint pod(int endpoint, String uid) {
        return new DiscoveredEndpoint(address(endpoint), "web", "", Map.of(), 1, "node", uid);
    }

    @Test
    void aRestoredFleetStillLearns() {
        Rig before = new Rig();
        before.balance(30, 1, 1, 1);
        Rig after = restore(Rig.BY_REPORT, Rig.PID, before.last.table());
        after.balance(15, 0.5, 1, 1);

        assertThat(after.weight(2)).isCloseTo(2 * after.weight(0), withinPercentage(5));
    }

    @Test
    void slowStartAndDrainsCarryOnAndEveryoneGetsAFullExpiry() {
        Rig before = new Rig();
        before.play(4, 3, i -> Load.NONE);
        before.play(6, 4, i -> Load.NONE);
        before.report(2, Load.NONE, true, null);
        Rig after = restore(Rig.BY_REPORT, Rig.PID, before.refresh().table());

        after.play(1, 1, i -> Load.NONE);
        assertThat(after.row(3).ramp()).isCloseTo(before.row(3).ramp() + 1 / 12.0, within(1e-9));
        after.play(10, 1, i -> Load.NONE);
        assertThat(after.weights()).containsExactly(10_000, 10_000, 0, 10_000);
        after.play(2, 1, i -> Load.NONE);
        assertThat(after.weights()).hasSize(1);
    }

    @Test
    void anOperatorCanUndoADrainThatThePreviousOwnerPublished() {
        Rig before = new Rig(Rig.LISTED, Rig.PID);
        before.balancer.list(listed(1, 1), before.now);
        before.balancer.drain(Set.of(address(0)));
        Rig after = restore(Rig.LISTED, Rig.PID, before.refresh().table());
        after.balancer.drain(Set.of(address(0)));
        after.balancer.drain(Set.of());
        after.refresh();

        assertThat(after.row(0).state()).isEqualTo(State.WARMING);
    }
}
