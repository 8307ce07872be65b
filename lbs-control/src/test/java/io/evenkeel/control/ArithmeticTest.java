package io.evenkeel.control;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Arrays;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.DoubleRange;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Scale;
import org.junit.jupiter.api.Test;

/** The shortcuts of a round, against the plain ways. */
class ArithmeticTest {
    @Property(seed = "1", tries = 300)
    void quantilesAreThoseOfTheSortedValues(@ForAll long seed, @ForAll @IntRange(min = 1, max = 100) int percent) {
        Random random = new Random(seed);
        int distinct = 1 << random.nextInt(14);
        double[] values = random.ints(1 + random.nextInt(1 << random.nextInt(13)), 0, distinct)
                .mapToDouble(value -> value - distinct / 2.0)
                .toArray();
        double[] sorted = Arrays.stream(values).sorted().toArray();
        int size = values.length;
        Sample sample = new Sample();
        sample.reset(size);
        sample.addFirst(random.nextInt(4) == 0 ? sorted : values, size);

        assertThat(sample.median()).isEqualTo((sorted[(size - 1) / 2] + sorted[size / 2]) / 2);
        assertThat(sample.percentile(percent)).isEqualTo(sorted[(int) Math.ceil(size * percent / 100.0) - 1]);
        assertThat(sample.upperQuartile()).isEqualTo(sorted[size - 1 - (size - 1) / 4]);
        assertThat(sample.lowerQuartile()).isEqualTo(sorted[(size - 1) / 4]);
    }

    @Property(seed = "2")
    void theSeriesAreRightToSevenPlaces(@ForAll @DoubleRange(min = -1, max = 1) @Scale(6) double x) {
        assertThat(Numbers.exp(x)).isCloseTo(Math.exp(x), within(1e-7));
        assertThat(Numbers.log(Math.exp(x))).isCloseTo(x, within(1e-7));
    }

    @Test
    void noStepMovesNoWeight() {
        assertThat(Numbers.exp(0)).isEqualTo(1);
        assertThat(Numbers.log(1)).isZero();
    }
}
