package io.evenkeel.control;

import static io.evenkeel.control.Rig.address;
import static io.evenkeel.control.Rig.cpu;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.api.DiscoveredEndpoint;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PoolsTest {
    private final Rig rig = new Rig(Rig.LISTED, Rig.PID);

    /** Endpoints 0 and 1 are shard a, 2 and 3 are b, and 4 and 5 are c. The first four are also on the fast tier. */
    PoolsTest() {
        rig.balancer.list(
                IntStream.range(0, 6)
                        .mapToObj(i -> new DiscoveredEndpoint(
                                address(i),
                                "",
                                "",
                                Map.of("shard", List.of("a", "b", "c").get(i / 2), "tier", i < 4 ? "fast" : "slow"),
                                1))
                        .toList(),
                rig.now);
    }

    @Test
    void aShardIsLevelledWithinItselfWhateverItsNeighboursCarry() {
        rig.balancer.shards(Set.of(Map.of("shard", "a"), Map.of("shard", "b"), Map.of("shard", "none")));
        double[] demand = {1.6, 0.8, 1};
        double[] capacity = {1, 1.5, 1, 1, 1.5, 1};

        rig.play(40, 6, i -> cpu(demand[i / 2] * rig.share(i) / (rig.share(i) + rig.share(i ^ 1)) / capacity[i]));

        assertThat(rig.weights())
                .zipSatisfy(
                        List.of(8000, 12_000, 10_000, 10_000, 12_000, 8000),
                        (weight, expected) -> assertThat(weight).isCloseTo(expected, within(100)));
        assertThat(rig.balancer.explain(address(0), rig.now).orElseThrow().rule())
                .contains("2 endpoints", "shard=a");
    }

    @Test
    void shardsThatOverlapAreOnePool() {
        rig.balancer.shards(Set.of(Map.of("shard", "a"), Map.of("shard", "b"), Map.of("tier", "fast")));

        rig.balance(40, 1, 1, 1.5, 1.5, 1, 1);

        assertThat(rig.weights())
                .zipSatisfy(
                        List.of(8000, 8000, 12_000, 12_000, 10_000, 10_000),
                        (weight, expected) -> assertThat(weight).isCloseTo(expected, within(100)));
    }

    @Test
    void aSuspectGainsNothingWhenShardsComeAndGo() {
        rig.balance(40, 1, 1, 1, 1, 1, 1);

        for (Set<Map<String, String>> shards :
                List.<Set<Map<String, String>>>of(Set.of(Map.of("tier", "fast")), Set.of())) {
            rig.balancer.shards(shards);
            rig.balance(40, 2, 1, 1, 1, 1, 1);

            assertThat(rig.share(0)).isLessThan(1.1);
            assertThat(rig.balancer.summary(rig.now).suspects()).containsOnlyKeys(address(0));
        }
    }

    @Test
    void weightsThatWereDrivenApartBeforeTheShardsWereKnownComeBackAtOnce() {
        rig.play(40, 6, i -> cpu((i < 2 ? 0.9 : 0.4) + 1e-4 * (rig.now / Rig.INTERVAL % 7)));
        assertThat(rig.weight(0)).isLessThan(8000);

        rig.balancer.shards(Set.of(Map.of("shard", "a")));
        rig.refresh();

        assertThat(rig.weights()).allSatisfy(weight -> assertThat(weight).isCloseTo(10_000, within(10)));
    }
}
