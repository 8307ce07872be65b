package io.evenkeel.control.zones;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class SpillTest {
    @Property(seed = "1", tries = 300)
    void theLeastSpillBringsZonesWithinTheBandAndCanBeReadBack(
            @ForAll long seed, @ForAll @IntRange(min = 2, max = 8) int zones) {
        Random random = new Random(seed);
        double[] demand = shares(random, zones);
        double[] capacity = shares(random, zones);
        List<String> names = IntStream.range(0, zones).mapToObj(i -> "z" + i).toList();

        Spill spill = Spill.least(demand, capacity, 1);

        double[] traffic = spill.traffic(demand);
        var load = IntStream.range(0, zones)
                .mapToDouble(i -> traffic[i] / capacity[i])
                .summaryStatistics();
        double toBeLevel = IntStream.range(0, zones)
                .mapToDouble(i -> Math.max(0, demand[i] - capacity[i]))
                .sum();
        assertThat(load.getMax() / load.getMin()).isLessThan(Spill.BAND + 0.01);
        assertThat(spill.crossing(demand)).isLessThanOrEqualTo(toBeLevel);
        assertThat(spill.demand(traffic)).containsExactly(demand, within(1e-9));
        assertThat(Spill.of(spill.rows(names), names).traffic(demand)).containsExactly(traffic, within(1e-4));
    }

    private static double[] shares(Random random, int count) {
        double[] parts = random.doubles(count, 0.05, 1).toArray();
        double total = Arrays.stream(parts).sum();
        return Arrays.stream(parts).map(part -> part / total).toArray();
    }
}
