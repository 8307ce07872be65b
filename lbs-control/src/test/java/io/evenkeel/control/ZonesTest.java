package io.evenkeel.control;

import static io.evenkeel.control.Rig.address;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Limits;
import io.evenkeel.api.Load;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.control.strategy.Strategies;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ZonesTest {
    private static final ServiceConfig AFFINITY = Rig.withAffinity(Rig.config(Rig.LISTED, Rig.PID), true);

    /** One endpoint for each zone given. */
    private static Rig rig(RoutingTable published, String... zones) {
        Rig rig = new Rig(AFFINITY, Strategies.builtIn(), published);
        rig.balancer.list(
                IntStream.range(0, zones.length)
                        .mapToObj(i -> new DiscoveredEndpoint(address(i), "", zones[i], Map.of(), 1))
                        .toList(),
                rig.now);
        rig.refresh();
        return rig;
    }

    private static double kept(Rig rig, String zone) {
        return rig.last.table().spill().getOrDefault(zone, Map.of(zone, 1.0)).get(zone);
    }

    /** Closes the loop around zones a and b, with two endpoints each, and 80% of the clients in a. */
    private static void crowd(Rig rig, int rounds) {
        rig.play(rounds, 4, i -> {
            double inA = 0.8 * kept(rig, "a") + 0.2 * (1 - kept(rig, "b"));
            double share = (i < 2 ? inA : 1 - inA) * rig.weight(i) / (rig.weight(i) + rig.weight(i ^ 1));
            return new Load(2 * share, null, null, null, 1000 * share, 0.0);
        });
    }

    @Test
    void withoutReportsClientsAreTakenToBeSpreadEvenlyOverTheZones() {
        assertThat(rig(null, "a", "a", "b", "b").last.table().spill()).isEmpty();

        Rig uneven = rig(null, "a", "b", "b", "b");

        assertThat(kept(uneven, "a")).isCloseTo(0.52, within(0.01));
        assertThat(kept(uneven, "b")).isOne();
        assertThat(uneven.balancer.status(uneven.now).crossZoneShare()).isCloseTo(0.24, within(0.01));
    }

    @Test
    void aDrainIsAnsweredInTheTableThatBringsIt() {
        Rig rig = rig(null, "a", "a", "b", "b");

        rig.balancer.drain(Set.of(address(0)));
        rig.refresh();

        assertThat(rig.weight(0)).isZero();
        assertThat(kept(rig, "a")).isCloseTo(0.69, within(0.01));
    }

    @Test
    void aZoneThatEmptiesLeavesTheSpill() {
        Rig rig = rig(null, "a", "b", "b", "b");

        rig.balancer.drain(Set.of(address(0)));

        assertThat(rig.refresh().table().spill()).isEmpty();
    }

    @Test
    void manyClientsMoveTheSpillAndNotTheWeights() {
        Rig rig = rig(null, "a", "a", "b", "b");

        crowd(rig, 60);

        assertThat(kept(rig, "a")).isCloseTo(0.64, within(0.01));
        assertThat(rig.weights()).allSatisfy(weight -> assertThat(weight).isCloseTo(10_000, within(200)));
    }

    @Test
    void aNewOwnerCarriesOnFromTheSpillThatWasLearned() {
        Rig before = rig(null, "a", "a", "b", "b");
        crowd(before, 60);

        Rig after = rig(before.last.table(), "a", "a", "b", "b");

        assertThat(after.last.table()).isSameAs(before.last.table());
        for (int round = 0; round < 20; round++) {
            crowd(after, 1);
            assertThat(kept(after, "a")).isCloseTo(kept(before, "a"), within(0.01));
        }
    }

    @Test
    void switchingAffinityOffDropsTheSpill() {
        Rig rig = rig(null, "a", "b", "b", "b");

        rig.balancer.configure(Rig.withAffinity(AFFINITY, false), rig.now);

        assertThat(rig.refresh().table().spill()).isEmpty();
        assertThat(rig.balancer.status(rig.now).crossZoneShare()).isNull();
    }

    @Test
    void pastTheLimitOfZonesThereIsNoAffinity() {
        Rig rig = rig(
                null,
                IntStream.range(0, Limits.ZONES_PER_SERVICE + 10)
                        .mapToObj(i -> "z" + Math.min(i, Limits.ZONES_PER_SERVICE))
                        .toArray(String[]::new));

        assertThat(rig.last.table().spill()).isEmpty();
        assertThat(rig.balancer.status(rig.now).crossZoneShare()).isNull();
    }
}
