package io.evenkeel.control.squeeze;

import java.util.List;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * What was measured under one weight.
 *
 * @param factor the multiple of its ordinary weight
 * @param others the mean of the rest of its pool
 * @param sign null if it did no harm
 */
public record SqueezeStep(
        double factor,
        double seconds,
        Measured endpoint,
        Measured others,
        @Nullable Sign sign) {
    /**
     * A figure that is not known is NaN.
     *
     * @param rps those that did not fail
     * @param load the greatest of CPU, GPU and utilization
     * @param latency in seconds
     */
    public record Measured(double rps, double load, double latency, double failureRate) {
        /** The rate and the load are the first viewpoint's. Of latency and failures, the worse view is the truer. */
        static Measured of(List<FigureSums> views) {
            return new Measured(
                    views.get(0).served(),
                    views.get(0).meanLoad(),
                    worst(views, FigureSums::latency),
                    worst(views, FigureSums::failureRate));
        }

        private static double worst(List<FigureSums> views, ToDoubleFunction<FigureSums> figure) {
            return views.stream()
                    .mapToDouble(figure)
                    .filter(Double::isFinite)
                    .max()
                    .orElse(Double.NaN);
        }
    }
}
