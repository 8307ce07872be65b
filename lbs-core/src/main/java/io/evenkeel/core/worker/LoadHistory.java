package io.evenkeel.core.worker;

import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import io.evenkeel.proto.v1.HistoryPoint;
import io.evenkeel.proto.v1.ServiceSummary;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A service's load and traffic over time: each recent round, and before those a mean for every two minutes of some hours. It is
 * soft state of about 17 kB at most, and ends with its owner. Not thread-safe.
 */
final class LoadHistory {
    private static final int ROUNDS = 240;
    private static final int MEANS = 180;
    private static final Duration MEAN_PERIOD = Duration.ofMinutes(2);

    /** Max, p95, average and p5; then round robin's max/avg, requests and errors. NaN is one that is not known. */
    private static final int FIGURES = 7;

    /** What a point's load is measured in. Points that differ in this are never averaged. */
    private record Unit(@Nullable String metric, boolean idle) {}

    private static final Interner<Unit> UNITS = Interners.newStrongInterner();

    private final RingBuffer rounds = new RingBuffer(ROUNDS);
    private final RingBuffer means = new RingBuffer(MEANS);
    private final double[] sums = new double[FIGURES];
    private final int[] counts = new int[FIGURES];
    private @Nullable Unit summed;
    private long summedFrom;
    private long summedTo;

    void add(ServiceSummary summary, long now) {
        if (!summary.hasLoad() && !summary.hasRps()) {
            interrupt(now);
            return;
        }
        Unit unit = UNITS.intern(new Unit(summary.hasLoad() ? summary.getLoad().getMetric() : null, summary.getIdle()));
        if (!unit.equals(summed) || now - summedFrom >= MEAN_PERIOD.toNanos()) {
            closeMean();
            summed = unit;
            summedFrom = now;
        }
        summedTo = now;
        double[] figures = {
            summary.getLoad().getMax(),
            summary.getLoad().getP95(),
            summary.getLoad().getAverage(),
            summary.getLoad().getP5(),
            summary.hasRoundRobinMaxOverAvg() ? summary.getRoundRobinMaxOverAvg() : Double.NaN,
            summary.hasRps() ? summary.getRps() : Double.NaN,
            summary.hasEps() ? summary.getEps() : Double.NaN
        };
        rounds.add(now, unit, figures);
        for (int i = 0; i < FIGURES; i++) {
            if (!Double.isNaN(figures[i])) {
                sums[i] += figures[i];
                counts[i]++;
            }
        }
    }

    /** Leaves a gap until the next point. */
    void interrupt(long now) {
        if (summed != null) {
            closeMean();
            Unit none = UNITS.intern(new Unit(null, false));
            double[] gap = {0, 0, 0, 0, Double.NaN, Double.NaN, Double.NaN};
            rounds.add(now, none, gap);
            means.add(now, none, gap);
        }
    }

    /** Oldest first. */
    List<HistoryPoint> points(long now) {
        List<HistoryPoint> recent = rounds.points(now);
        List<HistoryPoint> all = new ArrayList<>(rounds.hasOverflowed() ? means.points(now) : List.of());
        all.removeIf(mean -> mean.getAgeMillis() <= recent.get(0).getAgeMillis());
        all.addAll(recent);
        return all;
    }

    private void closeMean() {
        if (summed != null) {
            Arrays.setAll(sums, i -> sums[i] / counts[i]);
            means.add(summedFrom + (summedTo - summedFrom) / 2, summed, sums);
            Arrays.fill(sums, 0);
            Arrays.fill(counts, 0);
            summed = null;
        }
    }

    /** Plain arrays, which stay empty in a service that never reports load. */
    private static final class RingBuffer {
        private final int capacity;
        private long[] times = new long[0];
        private Unit[] units = new Unit[0];
        private float[] figures = new float[0];
        private long added;

        RingBuffer(int capacity) {
            this.capacity = capacity;
        }

        void add(long time, Unit unit, double[] values) {
            if (added == 0) {
                times = new long[capacity];
                units = new Unit[capacity];
                figures = new float[capacity * FIGURES];
            }
            int slot = (int) (added++ % capacity);
            times[slot] = time;
            units[slot] = unit;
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
                HistoryPoint.Builder point = HistoryPoint.newBuilder()
                        .setAgeMillis(Duration.ofNanos(now - times[slot]).toMillis())
                        .setIdle(units[slot].idle())
                        .setMax(figures[at])
                        .setP95(figures[at + 1])
                        .setAverage(figures[at + 2])
                        .setP5(figures[at + 3]);
                Optional.ofNullable(units[slot].metric()).ifPresent(point::setMetric);
                ifKnown(figures[at + 4], point::setRoundRobin);
                ifKnown(figures[at + 5], point::setRps);
                ifKnown(figures[at + 6], point::setEps);
                points.add(point.build());
            }
            return points;
        }

        private static void ifKnown(float figure, Consumer<Float> setter) {
            if (!Float.isNaN(figure)) {
                setter.accept(figure);
            }
        }
    }
}
