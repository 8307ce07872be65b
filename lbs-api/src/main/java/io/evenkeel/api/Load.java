package io.evenkeel.api;

import java.util.Arrays;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The {@linkplain Figure figures} of one report. Any may be missing; those present are finite and not negative. Immutable. */
public final class Load {
    /** What a heartbeat carries. */
    public static final Load NONE = of(figure -> Double.NaN);

    /** Far above any real figure, and low enough that sums over a fleet cannot overflow. */
    public static final double MAX_FIGURE = 1e12;

    /** By index, with NaN for a figure that is missing. */
    private final double[] figures = new double[Figure.ALL.size()];

    /** Checks figures that come from outside. Null is one that is missing. */
    public Load(
            @Nullable Double cpu,
            @Nullable Double gpu,
            @Nullable Double utilization,
            @Nullable Double inflight,
            @Nullable Double rps,
            @Nullable Double eps) {
        Arrays.fill(figures, Double.NaN);
        set(Figure.CPU, cpu);
        set(Figure.GPU, gpu);
        set(Figure.UTILIZATION, utilization);
        set(Figure.INFLIGHT, inflight);
        set(Figure.RPS, rps);
        set(Figure.EPS, eps);
    }

    private Load() {}

    /** From figures that have been checked, or computed from such. NaN is one that is missing. */
    public static Load of(ToDoubleFunction<Figure> values) {
        Load load = new Load();
        for (int i = 0; i < load.figures.length; i++) {
            load.figures[i] = Math.min(values.applyAsDouble(Figure.ALL.get(i)), MAX_FIGURE);
        }
        return load;
    }

    /** Checks a figure that comes from outside, and returns it. */
    public static double checked(Figure figure, double value) {
        if (!(value >= 0 && value <= MAX_FIGURE)) {
            throw new InvalidValueException(figure.toString(), value, "a number from 0 to 1e12");
        }
        return value;
    }

    /** NaN if it is missing, so that arithmetic on it is missing too. */
    public double value(Figure figure) {
        return figures[figure.index()];
    }

    public boolean has(Figure figure) {
        return !Double.isNaN(value(figure));
    }

    public boolean isEmpty() {
        return equals(NONE);
    }

    /** The greatest of the fractions (CPU, GPU and utilization) among these metrics; NaN if it has none of them. */
    public double greatestFraction(Set<Metric> metrics) {
        double greatest = Double.NaN;
        for (Metric metric : metrics) {
            double value = value(metric.figure());
            if (metric != Metric.INFLIGHT && (value > greatest || Double.isNaN(greatest))) {
                greatest = value;
            }
        }
        return greatest;
    }

    // For users' strategies. Each is null if the figure is missing.

    public @Nullable Double get(Metric metric) {
        return orNull(metric.figure());
    }

    public @Nullable Double cpu() {
        return orNull(Figure.CPU);
    }

    public @Nullable Double gpu() {
        return orNull(Figure.GPU);
    }

    public @Nullable Double utilization() {
        return orNull(Figure.UTILIZATION);
    }

    public @Nullable Double inflight() {
        return orNull(Figure.INFLIGHT);
    }

    public @Nullable Double rps() {
        return orNull(Figure.RPS);
    }

    public @Nullable Double eps() {
        return orNull(Figure.EPS);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Load load && Arrays.equals(figures, load.figures);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(figures);
    }

    @Override
    public String toString() {
        return Figure.ALL.stream()
                .filter(this::has)
                .map(figure -> figure + "=" + value(figure))
                .collect(Collectors.joining(", ", "Load[", "]"));
    }

    private void set(Figure figure, @Nullable Double value) {
        if (value != null) {
            figures[figure.index()] = checked(figure, value);
        }
    }

    private @Nullable Double orNull(Figure figure) {
        return has(figure) ? value(figure) : null;
    }
}
