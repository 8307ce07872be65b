package io.evenkeel.api;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Why one endpoint has its weight. Like {@link ServiceStatus}, only the owner knows it.
 *
 * @param endpoint its row in the routing table
 * @param latest the figures of its last report that had any
 * @param age of that report; null if there has been none
 * @param measured the mean of its reports in the last round that had any
 * @param typical the fleet's medians, which it was compared with
 * @param step the last that its PID controller took; null if it has taken none
 * @param rule in a sentence or a few, the bound or rule that set the weight
 * @param suspicion null unless its load is not believed
 */
public record Explanation(
        Endpoint endpoint,
        Load latest,
        @Nullable Duration age,
        Load measured,
        Load typical,
        @Nullable Step step,
        String rule,
        @Nullable Suspicion suspicion) {

    /**
     * All but the gain are natural logarithms of ratios, so 0.1 is about 10%.
     *
     * @param error how far its load stood above the set point
     * @param noise the standard deviation of its errors
     * @param proportional with {@code integral} and {@code derivative}, adds up to the change of weight that was wanted
     * @param change the change of weight that the bounds allowed
     */
    public record Step(
            double error,
            double noise,
            double gain,
            double proportional,
            double integral,
            double derivative,
            double change) {}
}
