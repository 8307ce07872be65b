package io.evenkeel.control;

import com.google.common.collect.Iterables;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Metric;
import io.evenkeel.api.Spread;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.statistics.Sample;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Sums up a fleet's load for its operators. The control law uses none of this. */
final class LoadSpread {
    /** A service that names a metric beyond the defaults is bound by that one. */
    private static final List<Metric> PREFERRED = List.of(Metric.GPU, Metric.UTILIZATION, Metric.CPU, Metric.INFLIGHT);

    private LoadSpread() {}

    /** By the first of the service's metrics that shows any load; null if none does. */
    static @Nullable Spread of(List<Member> rotation, Set<Metric> metrics) {
        for (Metric metric : Iterables.filter(PREFERRED, metrics::contains)) {
            Sample figures = Sample.of(rotation, member -> load(member, metric));
            double mean = figures.mean();
            if (mean > 0) {
                return new Spread(metric, figures.quantile(1), figures.quantile(0.95), mean, figures.quantile(0.05));
            }
        }
        return null;
    }

    /** NaN if it is silent, or has no such figure. */
    static double load(Member member, Metric metric) {
        return member.state() == Endpoint.State.SILENT
                ? Double.NaN
                : member.reading().figures().value(metric.figure());
    }
}
