package io.evenkeel.control.statistics;

import static com.google.common.primitives.Doubles.constrainToRange;

import java.util.Collection;
import java.util.function.ToDoubleFunction;
import org.apache.commons.statistics.descriptive.Quantile;
import org.apache.commons.statistics.descriptive.Quantile.EstimationMethod;

/** Some numbers, and statistics that one wild number cannot move far. Those of an empty sample are NaN. */
public final class Sample {
    private static final Quantile INTERPOLATED = Quantile.withDefaults().with(EstimationMethod.HF7);
    private static final Quantile RANKED = Quantile.withDefaults().with(EstimationMethod.HF1);

    /** The standard deviation of a normal distribution, in median distances from its median. */
    private static final double DEVIATION_PER_DISTANCE = 1.4826;

    private final double[] values;
    private int size;

    public Sample(int capacity) {
        values = new double[capacity];
    }

    public static <T> Sample of(Collection<T> items, ToDoubleFunction<T> figure) {
        Sample sample = new Sample(items.size());
        for (T item : items) {
            sample.add(figure.applyAsDouble(item));
        }
        return sample;
    }

    /** NaN stands for a figure that is not known, and is left out. */
    public void add(double value) {
        if (!Double.isNaN(value)) {
            values[size++] = value;
        }
    }

    public int size() {
        return size;
    }

    public double mean() {
        double sum = 0;
        for (int i = 0; i < size; i++) {
            sum += values[i];
        }
        return sum / size;
    }

    public double median() {
        return INTERPOLATED.evaluateRange(values, 0, size, 0.5);
    }

    /** The least of the numbers that this fraction of them do not exceed. */
    public double quantile(double fraction) {
        return RANKED.evaluateRange(values, 0, size, fraction);
    }

    /** The mean, with no number counting as further than {@code reach} from the median. */
    public double winsorizedMean(double reach) {
        double median = median();
        double sum = 0;
        for (int i = 0; i < size; i++) {
            sum += constrainToRange(values[i] - median, -reach, reach);
        }
        return median + sum / size;
    }

    /** Those within {@code reach} of {@code centre}. */
    public Sample near(double centre, double reach) {
        Sample near = new Sample(size);
        for (int i = 0; i < size; i++) {
            if (Math.abs(values[i] - centre) <= reach) {
                near.add(values[i]);
            }
        }
        return near;
    }

    /** The standard deviation, judged by the median distance from the median. */
    public double deviation() {
        double median = size > 1 ? median() : 0;
        Sample distances = new Sample(size);
        for (int i = 0; i < size; i++) {
            distances.add(Math.abs(values[i] - median));
        }
        // The median of an odd number is at no distance from itself, which is no evidence: take half a rank more.
        double rank = size > 1 && size % 2 == 1 ? 0.5 + 0.5 / (size - 1) : 0.5;
        return DEVIATION_PER_DISTANCE * INTERPOLATED.evaluateRange(distances.values, 0, size, rank);
    }
}
