package io.evenkeel.control;

import static io.evenkeel.control.Rig.address;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Endpoint.State;
import io.evenkeel.api.Load;
import io.evenkeel.api.Report;
import io.evenkeel.control.strategy.Strategies;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RestartTest {
    private static void hello(Rig rig, int endpoint, String instance) {
        rig.balancer.report(
                new Report(Rig.SERVICE, address(endpoint), "", "", instance, Load.NONE, false, null), rig.now);
        rig.refresh();
    }

    private static List<DiscoveredEndpoint> pods(String node, String uid) {
        return IntStream.range(0, 8)
                .mapToObj(i -> new DiscoveredEndpoint(
                        address(i), "pod", "", Map.of(), 1, i == 0 ? node : "node-" + i, i == 0 ? uid : "uid"))
                .toList();
    }

    @Test
    void aNewInstanceAtAKnownAddressIsANewcomerButTheFirstIsNot() {
        Rig rig = new Rig();
        rig.balance(30, 1.4, 1, 1, 1, 1, 1, 1, 1, 1, 1);
        int learned = rig.weight(0);
        hello(rig, 0, "first");
        hello(rig, 0, "");
        assertThat(rig.row(0).state()).isEqualTo(State.ACTIVE);

        hello(rig, 0, "second");

        assertThat(rig.row(0).state()).isEqualTo(State.WARMING);
        assertThat(rig.weight(0)).isLessThan(learned / 8);
        assertThat(rig.row(0).proposals().get("pid")).isCloseTo(learned, withinPercentage(1));
    }

    @Test
    void twoReportersForOneAddressDoNotKeepItInSlowStart() {
        Rig rig = new Rig();
        for (int round = 0; round < 20; round++) {
            rig.play(1, 3, i -> Load.NONE);
            hello(rig, 0, "agent");
            hello(rig, 0, "library");
        }

        assertThat(rig.row(0).state()).isEqualTo(State.ACTIVE);
    }

    @Test
    void aNewPodAtAKnownAddressStartsFromWhatWasLearnedOfItsOwnNode() {
        Rig rig = new Rig(Rig.LISTED, Rig.PID);
        rig.balancer.list(pods("node-0", "old"), rig.now);
        rig.balance(40, 0.7, 1.6, 1, 1, 1, 1, 1, 1);

        rig.balancer.list(pods("node-1", "new"), rig.now);
        rig.refresh();

        assertThat(rig.row(0).state()).isEqualTo(State.WARMING);
        assertThat(rig.row(0).proposals().get("pid"))
                .isCloseTo(rig.row(1).proposals().get("pid"), withinPercentage(1));
    }

    @Test
    void aNewOwnerDoesNotTakeASuspectForAFastMachine() {
        Rig before = new Rig();
        before.balance(40, 1, 1, 1, 1, 1);
        before.balance(10, 3, 1, 1, 1, 1);

        Rig after = new Rig(before.config, Strategies.builtIn(), before.last.table());
        after.balance(30, 3, 1, 1, 1, 1);

        assertThat(after.share(0)).isLessThan(1.1);
        assertThat(after.balancer.summary(after.now).suspects()).containsOnlyKeys(address(0));
    }

    @Test
    void onlyARestartDuringADrainHasAMachineMeasuredAnew() {
        Rig rig = new Rig();
        rig.balance(40, 1, 1, 1, 1, 1);
        hello(rig, 0, "first");
        rig.balance(20, 1.6, 1, 1, 1, 1);

        for (Runnable change : List.<Runnable>of(() -> whileDrained(rig, () -> {}), () -> hello(rig, 0, "second"))) {
            change.run();
            rig.balance(50, 1.6, 1, 1, 1, 1);
            assertThat(rig.share(0)).isLessThan(1.1);
            assertThat(rig.balancer.summary(rig.now).suspects()).containsOnlyKeys(address(0));
        }

        whileDrained(rig, () -> hello(rig, 0, "third"));
        rig.balance(50, 1.6, 1, 1, 1, 1);
        assertThat(rig.share(0) / rig.share(1)).isCloseTo(1.6, withinPercentage(3));
    }

    private static void whileDrained(Rig rig, Runnable action) {
        rig.balancer.drain(Set.of(address(0)));
        rig.refresh();
        action.run();
        rig.balancer.drain(Set.of());
    }
}
