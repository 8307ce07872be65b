package io.evenkeel.control;

import io.evenkeel.api.Address;
import io.evenkeel.api.Figure;
import io.evenkeel.api.Metric;
import io.evenkeel.control.membership.Member;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.function.Predicate;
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
     * @param groups the rows of endpoints that would get equal shares
     * @param under by row, the log of the weight under which the load was measured; NaN if that is not known
     */
    static @Nullable Double of(
            List<Member> rotation, List<int[]> groups, double[] under, Metric metric, Predicate<Address> sick) {
        if (metric == Metric.INFLIGHT) {
            return null;
        }
        DoubleSummaryStatistics loads = new DoubleSummaryStatistics();
        int all = 0;
        for (int[] rows : groups) {
            double[] load = new double[rows.length];
            double[] weight = new double[rows.length];
            double[] rps = new double[rows.length];
            int size = 0;
            double weights = 0;
            double requests = 0;
            for (int row : rows) {
                Member member = rotation.get(row);
                load[size] = LoadSpread.load(member, metric);
                all += Double.isNaN(load[size]) ? 0 : 1;
                if (!Double.isNaN(load[size] + under[row]) && !sick.test(member.address())) {
                    weight[size] = Math.exp(under[row]);
                    rps[size] = member.reading().figures().value(Figure.RPS);
                    weights += weight[size];
                    requests += rps[size++];
                }
            }
            for (int i = 0; i < size; i++) {
                double share = nearerToOne(weight[i] * size / weights, rps[i] * size / requests);
                if (share >= LEAST_SHARE) {
                    loads.accept(load[i] / share);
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
}
