package io.evenkeel.control.capacity;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.CapacitySettings.Survive;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SizingTest {
    /** A letter is an endpoint in that zone. */
    @ParameterizedTest
    @CsvSource(textBlock = """
            aaabbbccc,  NONE,      3.5,  4
            aaabbbccc,  ENDPOINT,  3.5,  5
            aaabbbccc,  ZONE,      3.5,  6
            aaabbbccc,  ZONE,      6,    9
            aaabbbccc,  ZONE,      6.1,  11
            aaaaaaaaa,  ZONE,      3.5,  5
            aaaaaabbb,  ZONE,      2,    6
            aaaaaabbb,  ZONE,      4,    10
            a,          NONE,      0,    1
            a,          ENDPOINT,  0,    2
            """)
    void equalEndpointsHoldTheDemandAfterTheLoss(String zones, Survive survive, double demand, int needed) {
        double[] sizes = new double[zones.length()];
        Arrays.fill(sizes, 1);

        assertThat(new Sizing(sizes, zones.split("", 0), survive).needed(demand))
                .isEqualTo(needed);
    }

    @Test
    void moreDemandNeverNeedsFewerAndAFleetIsShortExactlyIfItDoesNotSurvive() {
        SplittableRandom random = new SplittableRandom(1);
        for (int fleet = 0; fleet < 500; fleet++) {
            double[] sizes = random.doubles(random.nextInt(2, 40), 0.3, 3).toArray();
            String[] zones = random.ints(sizes.length, 0, random.nextInt(1, 5))
                    .mapToObj(zone -> "zone-" + zone)
                    .toArray(String[]::new);
            Sizing sizing = new Sizing(sizes, zones, List.of(Survive.values()).get(random.nextInt(3)));
            int last = 0;
            for (double demand = 0.1; demand < 3 * sizes.length; demand *= 1.2) {
                int needed = sizing.needed(demand);

                assertThat(needed).as("fleet %s", fleet).isGreaterThanOrEqualTo(Math.max(last, (int) demand));
                assertThat(needed > sizes.length).as("fleet %s", fleet).isEqualTo(demand > sizing.surviving());
                last = needed;
            }
        }
    }
}
