package io.evenkeel.control.routing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.google.common.collect.HashMultiset;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.control.routing.Assignment.Target;
import io.evenkeel.control.routing.WeightBands.Band;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class WeightBandsTest {
    private static final ClientSettings USUAL = Fleets.settings(0, false);

    private static List<Endpoint> unequal(Random random, int... zones) {
        return Fleets.fleet(random, zones).stream()
                .map(endpoint -> Fleets.weighing(endpoint, (int) (10_000 * Math.exp(0.3 * random.nextGaussian()))))
                .toList();
    }

    private static Assignment sent(List<Endpoint> fleet) {
        return Fleets.assign(Fleets.routes(USUAL, fleet), "", "");
    }

    private static Map<Address, Band> bands(List<Endpoint> fleet) {
        return WeightBands.of(sent(fleet), USUAL, 0);
    }

    @Property(seed = "1", tries = 20)
    void everyEndpointGetsNearlyItsWeightFromEachClientAndMoreNearlyFromAll(@ForAll long seed) {
        Random random = new Random(seed);
        Assignment sent = sent(
                unequal(random, random.ints(random.nextInt(1, 4), 100, 1_000).toArray()));
        List<List<Target>> obeyed = IntStream.range(0, 4)
                .mapToObj(offset -> Fleets.targets(WeightBands.obeyed(sent, USUAL, offset)))
                .toList();

        for (int row = 0; row < obeyed.get(0).size(); row++) {
            int weight = sent.priorities().get(0).get(row).weight();
            double sum = 0;
            for (List<Target> client : obeyed) {
                assertThat(client.get(row).weight()).isCloseTo(weight, withinPercentage(5.2));
                sum += client.get(row).weight();
            }
            assertThat(sum / 4).isCloseTo(weight, withinPercentage(2.5));
        }
    }

    @Property(seed = "2", tries = 20)
    void aBandHasSeveralEndpointsOfOneZone(@ForAll long seed) {
        List<Endpoint> fleet = unequal(new Random(seed), 900, 300);
        Map<Address, Band> bands = bands(fleet);

        assertThat(HashMultiset.create(bands.values()).entrySet())
                .hasSizeBetween(15, 70)
                .allMatch(band -> band.getCount() >= 12);
        assertThat(fleet)
                .filteredOn(endpoint -> bands.containsKey(endpoint.address()))
                .hasSizeGreaterThan(900)
                .allMatch(
                        endpoint -> bands.get(endpoint.address()).part().zone().equals(endpoint.zone()));
    }

    @Test
    void aServiceThatGrowsComesToBandsAFewEndpointsAtATime() {
        List<Endpoint> fleet = Fleets.fleet(new Random(1), 300);
        Set<Address> sharing = Set.of();
        assertThat(bands(fleet.subList(0, 200))).isEmpty();

        for (int size = 201; size <= 300; size++) {
            Set<Address> next = bands(fleet.subList(0, size)).keySet();
            assertThat(next).containsAll(sharing).hasSizeLessThan(sharing.size() + 18);
            sharing = next;
        }
        assertThat(sharing).hasSize(300);
    }

    @Test
    void zonesAsSmallAsHostsDoNotKeepEndpointsApart() {
        assertThat(bands(Fleets.fleet(
                        new Random(1), IntStream.generate(() -> 5).limit(100).toArray())))
                .hasSize(500);
    }

    @Test
    void newcomersThatWarmUpMoveNobodyElse() {
        Random random = new Random(1);
        List<Endpoint> fleet = new ArrayList<>(unequal(random, 1_000));
        Map<Address, Band> before = bands(fleet);

        for (int i = 0; i < 300; i++) {
            fleet.add(new Endpoint(
                    Fleets.address(random),
                    "",
                    Fleets.zone(0),
                    Map.of(),
                    1_000 + 20 * i,
                    Endpoint.State.WARMING,
                    Map.of(),
                    0.5));
        }

        Map<Address, Band> after = bands(fleet);
        assertThat(after).containsAllEntriesOf(before);
        assertThat(after.values().stream().filter(Band::warming).distinct()).hasSizeBetween(1, 6);
    }
}
