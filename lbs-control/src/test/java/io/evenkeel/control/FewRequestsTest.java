package io.evenkeel.control;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Load;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Requests are dealt at random, so a round of few says little about a machine. */
class FewRequestsTest {
    @ParameterizedTest
    @CsvSource({"2, true", "2, false", "8, true", "8, false"})
    void aStartOnAHandfulOfRequestsDoesNotHoldAFastMachineBackForGood(int count, boolean counted) {
        double[] costs =
                IntStream.range(0, count).mapToDouble(i -> i % 2 == 0 ? 1 : 3).toArray();
        double[] ends = IntStream.range(0, 30)
                .mapToDouble(seed -> {
                    Rig rig = new Rig();
                    SplittableRandom random = new SplittableRandom(seed);
                    play(rig, 40, 2 * count, costs, counted, random);
                    play(rig, 150, 300 * count, costs, counted, random);
                    double[] loads = IntStream.range(0, count)
                            .mapToDouble(i -> rig.share(i) * costs[i])
                            .toArray();
                    return Arrays.stream(loads).max().orElseThrow()
                            / Arrays.stream(loads).average().orElseThrow();
                })
                .toArray();

        assertThat(Arrays.stream(ends).max().orElseThrow()).isLessThan(1.08);
    }

    @Test
    void aServerThatWorksAgainGetsItsShareBackThoughMostRoundsBringItNoRequest() {
        for (int seed = 0; seed < 10; seed++) {
            Rig rig = new Rig();
            SplittableRandom random = new SplittableRandom(seed);
            play(rig, 40, 3000, new double[] {1, 1, 1}, false, random);
            play(rig, 30, 3000, new double[] {0, 1, 1}, false, random);
            assertThat(rig.share(0)).isLessThan(0.1);

            play(rig, 300, 12, new double[] {1, 1, 1}, false, random);

            assertThat(rig.share(0)).as("seed %d", seed).isGreaterThan(0.5);
        }
    }

    /** The pool is half busy however few the requests are, as when each is a long job. */
    private static void play(
            Rig rig, int rounds, int requests, double[] costs, boolean counted, SplittableRandom random) {
        for (int round = 0; round < rounds; round++) {
            double[] shares =
                    IntStream.range(0, costs.length).mapToDouble(rig::share).toArray();
            Arrays.parallelPrefix(shares, Double::sum);
            int[] dealt = new int[costs.length];
            random.doubles(requests, 0, shares[costs.length - 1])
                    .forEach(at -> dealt[~Arrays.binarySearch(shares, at)]++);
            double work = IntStream.range(0, costs.length)
                    .mapToDouble(i -> dealt[i] * costs[i])
                    .average()
                    .orElseThrow();
            rig.play(
                    1,
                    costs.length,
                    i -> new Load(
                            Math.min(1, 0.5 * dealt[i] * costs[i] / work),
                            null,
                            null,
                            counted ? dealt[i] / 5.0 : null,
                            null,
                            null));
        }
    }
}
