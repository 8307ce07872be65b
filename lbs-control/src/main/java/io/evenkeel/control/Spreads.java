package io.evenkeel.control;

import com.google.common.collect.Iterables;
import io.evenkeel.api.Metric;
import io.evenkeel.api.Spread;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Sums up a fleet's load for its operators. The control law uses none of this. */
final class Spreads {
    /** A service that names a metric beyond the defaults is bound by that one. */
    private static final List<Metric> PREFERRED = List.of(Metric.GPU, Metric.UTILIZATION, Metric.CPU, Metric.INFLIGHT);

    private Spreads() {}

    /** By the first of the service's metrics that shows any load; null if none does. */
    static @Nullable Spread of(Ledger ledger, Set<Metric> metrics) {
        int[] heard = IntStream.range(0, ledger.serving())
                .filter(row -> !ledger.silent[row])
                .toArray();
        for (Metric metric : Iterables.filter(PREFERRED, metrics::contains)) {
            Sample figures = ledger.sample().addGiven(ledger.readings.figures(metric), heard);
            double mean = figures.mean();
            if (mean > 0) {
                return new Spread(metric, figures.percentile(100), figures.percentile(95), mean, figures.percentile(5));
            }
        }
        return null;
    }
}
