package io.evenkeel.control;

import io.evenkeel.api.Figure;
import io.evenkeel.api.Metric;
import io.evenkeel.control.membership.Member;
import java.util.Arrays;
import java.util.Collection;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * Estimates the max/avg that equal weights would give, taking each endpoint's load to be in proportion to its traffic. Where
 * its weight and its requests disagree on how much traffic that is, the smaller correction counts. So equal weights, or clients
 * that ignore weights, give exactly the present figure.
 */
final class RoundRobinEstimate {
    /** An endpoint with less than this part of an equal share shows mostly its upkeep. */
    private static final double LEAST_SHARE = 0.1;

    private RoundRobinEstimate() {}

    /**
     * Null for requests in flight, which are not in proportion to traffic, and while any endpoint has too little to scale.
     *
     * @param groups endpoints that would get equal shares
     * @param weight the one under which a member's load was measured; NaN if that is not known
     */
    static @Nullable Double of(Collection<List<Member>> groups, Metric metric, ToDoubleFunction<Member> weight) {
        if (metric == Metric.INFLIGHT) {
            return null;
        }
        DoubleSummaryStatistics loads = new DoubleSummaryStatistics();
        for (List<Member> group : groups) {
            List<Member> measured = group.stream()
                    .filter(member -> !Double.isNaN(LoadSpread.load(member, metric)))
                    .toList();
            double[] weights = measured.stream().mapToDouble(weight).toArray();
            double meanWeight = Arrays.stream(weights).average().orElse(1);
            double meanRps = measured.stream()
                    .mapToDouble(RoundRobinEstimate::rps)
                    .average()
                    .orElse(0);
            for (int i = 0; i < weights.length; i++) {
                double byWeight = weights[i] / meanWeight;
                double byRequests = rps(measured.get(i)) / meanRps;
                double share = Double.isNaN(byRequests)
                        ? byWeight
                        : Math.max(Math.min(byWeight, byRequests), Math.min(1, Math.max(byWeight, byRequests)));
                if (!(share >= LEAST_SHARE)) {
                    return null;
                }
                loads.accept(LoadSpread.load(measured.get(i), metric) / share);
            }
        }
        return loads.getCount() < 2 ? null : loads.getMax() / loads.getAverage();
    }

    private static double rps(Member member) {
        return member.reading().figures().value(Figure.RPS);
    }
}
