package io.evenkeel.client.pick;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class DeadlineScheduleTest {
    private final DeadlineSchedule<Integer> schedule = new DeadlineSchedule<>(new SplittableRandom(1));

    /** Keys wrap around after four turns of the lightest item, so this also crosses the wrap many times. */
    @Property(tries = 100, seed = "1")
    void everyStretchOfOneCycleHoldsEachItemAsOftenAsItsWeight(
            @ForAll @Size(min = 1, max = 40) List<@IntRange(min = 1, max = 30) Integer> list,
            @ForAll @IntRange(max = 2_000) int skipped) {
        int[] weights = list.stream().mapToInt(Integer::intValue).toArray();
        update(weights);
        count(weights.length, skipped);

        int[] picks = count(weights.length, Arrays.stream(weights).sum());

        for (int i = 0; i < weights.length; i++) {
            assertThat(picks[i]).isCloseTo(weights[i], within(1));
        }
    }

    @Property(tries = 30, seed = "2")
    void withOnePickBetweenUpdatesSharesFollowTheWeightsAndTheLightestIsNotStarved(@ForAll long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        int[] usual = {100, 2_000, 3_000, 10_000, 10_000};
        double[] due = new double[usual.length];
        for (int round = 0; round < 2_000; round++) {
            int[] weights = Arrays.stream(usual)
                    .map(weight -> (int) (weight * random.nextDouble(0.9, 1.1)))
                    .toArray();
            update(weights);
            double sum = Arrays.stream(weights).sum();
            Arrays.setAll(due, i -> due[i] + weights[i] / sum);
            due[schedule.next()]--;
        }

        // The lightest is due 8 picks in all.
        assertThat(due[0]).isCloseTo(0, within(2.0));
        assertThat(due).containsExactly(new double[usual.length], within(12.0));
    }

    @Test
    void anUpdateThatChangesNothingLeavesTheOrderAlone() {
        int[] weights = {3, 5, 11, 17};
        DeadlineSchedule<Integer> undisturbed = new DeadlineSchedule<>(new SplittableRandom(1));
        undisturbed.update(List.of(0, 1, 2, 3), weights);
        update(weights);

        for (int i = 0; i < 1_000; i++) {
            schedule.update(List.of(3, 2, 1, 0), new int[] {17, 11, 5, 3});
            assertThat(schedule.next()).isEqualTo(undisturbed.next());
        }
    }

    @Test
    void theFirstPicksOfManyClientsAreSpreadOverTheFleet() {
        SplittableRandom random = new SplittableRandom(3);
        int[] firsts = new int[4];
        for (int client = 0; client < 4_000; client++) {
            DeadlineSchedule<Integer> fresh = new DeadlineSchedule<>(random.split());
            fresh.update(List.of(0, 1, 2, 3), new int[] {1, 1, 1, 1});
            firsts[fresh.next()]++;
        }

        assertThat(Arrays.stream(firsts)).allSatisfy(picks -> assertThat(picks).isBetween(900, 1_100));
    }

    @Test
    void theWidestRangeOfWeightsDoesNotOverflow() {
        update(1, Integer.MAX_VALUE, Integer.MAX_VALUE / 3);

        int[] picks = count(3, 4_000);

        assertThat(picks[0]).isLessThanOrEqualTo(1);
        assertThat(picks[1]).isCloseTo(3_000, within(2));
    }

    @Test
    void threadsLoseNoTurnToEachOtherOrToUpdates() {
        update(1, 2, 7);
        AtomicIntegerArray picks = new AtomicIntegerArray(3);

        IntStream.range(0, 100_000).parallel().forEach(i -> {
            picks.incrementAndGet(schedule.next());
            if (i % 100 == 0) {
                update(1, 2, 7);
            }
        });

        assertThat(picks.get(0)).isCloseTo(10_000, within(1));
        assertThat(picks.get(2)).isCloseTo(70_000, within(2));
    }

    private void update(int... weights) {
        schedule.update(IntStream.range(0, weights.length).boxed().toList(), weights);
    }

    private int[] count(int items, int picks) {
        int[] counts = new int[items];
        for (int i = 0; i < picks; i++) {
            counts[schedule.next()]++;
        }
        return counts;
    }
}
