package io.evenkeel.control;

import io.evenkeel.api.Figure;
import io.evenkeel.api.Metric;
import io.evenkeel.control.membership.Member;
import java.util.Arrays;
import java.util.Collection;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Estimates the max/avg that equal weights would give, taking each endpoint's load to be in proportion to its traffic. Where
 * its weight and its requests disagree on how much traffic that is, the smaller correction counts. So equal weights, or clients
 * that ignore weights, give exactly the present figure.
 */
final class RoundRobinEstimate {
    /** An endpoint with less than this part of an equal share shows mostly its upkeep. */
    private static final double LEAST_SHARE = 0.1;

    /** Those, and the sick, are left out. With more than this part of the fleet left out, the rest is no guide. */
    private static final double MOST_LEFT_OUT = 0.1;

    private RoundRobinEstimate() {}

    /**
     * Null for requests in flight, which are not in proportion to traffic, and while too many endpoints must be left out.
     *
     * @param groups endpoints that would get equal shares
     * @param weight the one under which a member's load was measured; NaN if that is not known, or if it is sick
     */
    static @Nullable Double of(Collection<List<Member>> groups, Metric metric, ToDoubleFunction<Member> weight) {
        if (metric == Metric.INFLIGHT) {
            return null;
        }
        DoubleSummaryStatistics loads = new DoubleSummaryStatistics();
        int all = 0;
        for (List<Member> group : groups) {
            List<Member> measured = group.stream()
                    .filter(member -> !Double.isNaN(LoadSpread.load(member, metric)))
                    .toList();
            double[] weights = measured.stream().mapToDouble(weight).toArray();
            double meanWeight =
                    Arrays.stream(weights).filter(Double::isFinite).average().orElse(1);
            double meanRps = IntStream.range(0, weights.length)
                    .filter(i -> Double.isFinite(weights[i]))
                    .mapToDouble(i -> rps(measured.get(i)))
                    .average()
                    .orElse(0);
            all += weights.length;
            for (int i = 0; i < weights.length; i++) {
                double share = nearerToOne(weights[i] / meanWeight, rps(measured.get(i)) / meanRps);
                if (share >= LEAST_SHARE) {
                    loads.accept(LoadSpread.load(measured.get(i), metric) / share);
                }
            }
        }
        return loads.getCount() < Math.max(2, (1 - MOST_LEFT_OUT) * all) || loads.getMax() == 0
                ? null
                : loads.getMax() / loads.getAverage();
    }

    /** It is 1 if the two lie on either side of that. */
    private static double nearerToOne(double byWeight, double byRequests) {
        return Double.isNaN(byRequests)
                ? byWeight
                : Math.max(Math.min(byWeight, byRequests), Math.min(1, Math.max(byWeight, byRequests)));
    }

    private static double rps(Member member) {
        return member.reading().figures().value(Figure.RPS);
    }
}
