package io.evenkeel.client.pick;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class WeightedDrawTest {
    private static final int STEPS = 1 << 10;

    /** Sweeps the random bits evenly, so the only error is the width of a step. */
    @Property(tries = 200, seed = "1")
    void eachIndexCoversItsShareOfTheRandomBits(
            @ForAll @Size(min = 1, max = 30) List<@IntRange(min = 1) Integer> weights) {
        int size = weights.size();
        WeightedDraw draw =
                new WeightedDraw(weights.stream().mapToInt(Integer::intValue).toArray());

        double[] shares = new double[size];
        for (int column = 0; column < size; column++) {
            long upper = (long) ((column + 0.5) / size * 0x1p32) << 32;
            for (long step = 0; step < STEPS; step++) {
                shares[draw.index(upper | ((step << 32) / STEPS))] += 1.0 / STEPS / size;
            }
        }

        double sum = weights.stream().mapToDouble(Integer::doubleValue).sum();
        assertThat(shares)
                .containsExactly(
                        weights.stream().mapToDouble(weight -> weight / sum).toArray(), within(1.0 / STEPS));
    }
}
