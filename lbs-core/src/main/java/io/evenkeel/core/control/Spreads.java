package io.evenkeel.core.control;

import io.evenkeel.api.Metric;
import io.evenkeel.api.Spread;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Sums up a fleet's load for its operators. The control law uses none of this. */
final class Spreads {
    /** A service that names a metric beyond the defaults is bound by that one. */
    private static final List<Metric> PREFERRED = List.of(Metric.GPU, Metric.UTILIZATION, Metric.CPU, Metric.INFLIGHT);

    private Spreads() {}

    /** By the first of the service's metrics that shows any load; null if none does. */
    static @Nullable Spread of(List<Member> members, Set<Metric> metrics) {
        Sample figures = new Sample();
        for (Metric metric : PREFERRED) {
            figures.clear();
            for (Member member : metrics.contains(metric) ? members : List.<Member>of()) {
                double figure = member.reading.figure(metric);
                if (!Double.isNaN(figure) && !member.silent) {
                    figures.add(figure);
                }
            }
            double mean = figures.mean();
            if (mean > 0) {
                return new Spread(metric, figures.percentile(100), figures.percentile(95), mean, figures.percentile(5));
            }
        }
        return null;
    }
}
