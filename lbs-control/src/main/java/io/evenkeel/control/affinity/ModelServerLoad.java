package io.evenkeel.control.affinity;

import io.evenkeel.api.Figure;
import io.evenkeel.api.Metric;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.statistics.Sample;
import java.util.List;
import java.util.Set;

/**
 * Chooses what model servers are levelled on. They compute flat out with their KV caches nearly empty, and the law would take that
 * for a fleet at rest. So cache use counts only once it is what limits them, and until then their requests do.
 */
final class ModelServerLoad {
    private static final double FILLING = 0.5;
    private static final double EMPTIED = 0.35;
    private static final double SMOOTHING = 1.0 / 24;

    private double cacheUse;
    private boolean cacheLimits;
    private boolean countsRequests;

    void observe(List<Member> rotation) {
        double mean = Sample.of(rotation, member -> member.reading().figures().value(Figure.UTILIZATION))
                .mean();
        cacheUse += Double.isNaN(mean) ? 0 : SMOOTHING * (mean - cacheUse);
        cacheLimits = cacheUse > (cacheLimits ? EMPTIED : FILLING);
        countsRequests =
                rotation.stream().anyMatch(member -> member.reading().figures().has(Figure.INFLIGHT));
    }

    Set<Metric> metrics(Set<Metric> given) {
        return countsRequests && !cacheLimits && given.contains(Metric.INFLIGHT) ? Set.of(Metric.INFLIGHT) : given;
    }
}
