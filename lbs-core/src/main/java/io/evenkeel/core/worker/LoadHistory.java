package io.evenkeel.core.worker;

import io.evenkeel.api.Spread;
import io.evenkeel.proto.v1.HistoryPoint;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A service's load over time: each recent round, and before those a mean for every two minutes of some hours. It is soft
 * state of about 10 kB at most, and ends with its owner. Not thread-safe.
 */
final class LoadHistory {
    private static final int ROUNDS = 240;
    private static final int MEANS = 180;
    private static final Duration MEAN_PERIOD = Duration.ofMinutes(2);
    private static final int FIGURES = 4;

    private final RingBuffer rounds = new RingBuffer(ROUNDS);
    private final RingBuffer means = new RingBuffer(MEANS);
    private final double[] sums = new double[FIGURES];
    private int summed;
    private long summedFrom;
    private long summedTo;
    private boolean showsLoad;

    void add(@Nullable Spread spread, long now) {
        if (summed > 0 && (spread == null || now - summedFrom >= MEAN_PERIOD.toNanos())) {
            means.add(
                    summedFrom + (summedTo - summedFrom) / 2,
                    Arrays.stream(sums).map(sum -> sum / summed).toArray());
            Arrays.fill(sums, 0);
            summed = 0;
        }
        if (spread != null) {
            double[] figures = {spread.max(), spread.p95(), spread.average(), spread.p5()};
            rounds.add(now, figures);
            Arrays.setAll(sums, i -> sums[i] + figures[i]);
            summedFrom = summed++ == 0 ? now : summedFrom;
            summedTo = now;
        } else if (showsLoad) {
            rounds.add(now, new double[FIGURES]);
            means.add(now, new double[FIGURES]);
        }
        showsLoad = spread != null;
    }

    /** Oldest first. */
    List<HistoryPoint> points(long now) {
        List<HistoryPoint> recent = rounds.points(now);
        List<HistoryPoint> all = new ArrayList<>(rounds.hasOverflowed() ? means.points(now) : List.of());
        all.removeIf(mean -> mean.getAgeMillis() <= recent.get(0).getAgeMillis());
        all.addAll(recent);
        return all;
    }

    /** Plain arrays, which stay empty in a service that never reports load. */
    private static final class RingBuffer {
        private final int capacity;
        private long[] times = new long[0];
        private float[] figures = new float[0];
        private long added;

        RingBuffer(int capacity) {
            this.capacity = capacity;
        }

        void add(long time, double[] values) {
            if (added == 0) {
                times = new long[capacity];
                figures = new float[capacity * FIGURES];
            }
            int slot = (int) (added++ % capacity);
            times[slot] = time;
            for (int i = 0; i < FIGURES; i++) {
                figures[slot * FIGURES + i] = (float) values[i];
            }
        }

        boolean hasOverflowed() {
            return added > capacity;
        }

        List<HistoryPoint> points(long now) {
            List<HistoryPoint> points = new ArrayList<>();
            for (long i = Math.max(0, added - capacity); i < added; i++) {
                int slot = (int) (i % capacity);
                int at = slot * FIGURES;
                points.add(HistoryPoint.newBuilder()
                        .setAgeMillis(Duration.ofNanos(now - times[slot]).toMillis())
                        .setMax(figures[at])
                        .setP95(figures[at + 1])
                        .setAverage(figures[at + 2])
                        .setP5(figures[at + 3])
                        .build());
            }
            return points;
        }
    }
}
