package io.evenkeel.lab.performance;

import com.google.common.math.Quantiles;
import java.util.List;
import java.util.function.ToDoubleFunction;

/** Repeated measurements of one thing. They print as the median, with the least and the most in brackets. */
public record Samples(double median, double least, double most) {
    public static <T> Samples of(List<T> trials, ToDoubleFunction<T> figure) {
        double[] values = trials.stream().mapToDouble(figure).sorted().toArray();
        return new Samples(Quantiles.median().compute(values), values[0], values[values.length - 1]);
    }

    @Override
    public String toString() {
        String number = median >= 100 ? "%,.0f" : median >= 10 ? "%.1f" : "%.2f";
        return "%s (%s–%s)".formatted(number.formatted(median), number.formatted(least), number.formatted(most));
    }
}
