package io.evenkeel.app.admin.api;

import com.google.common.math.Quantiles;
import io.evenkeel.app.admin.api.DetailJson.Row;
import io.evenkeel.proto.v1.ServiceSummary;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.Collectors;

/**
 * Estimates the machines that weights save. A fleet is sized for its busy end. If load follows weight, equal weights
 * would give each endpoint its load over its relative weight, and the fleet would have to grow by the ratio of that p95
 * to today's to be no busier there.
 */
final class Savings {
    /** An endpoint held this far under the mean is sick or mostly idle load, and says nothing about size. */
    private static final double LEAST_RELATIVE_WEIGHT = 0.1;

    /** Two max/avg that differ by less than this read the same. */
    private static final double SAME = 0.005;

    private Savings() {}

    /** Claims nothing where the owner finds that load does not follow weight. */
    static OptionalDouble of(ServiceSummary summary, List<Row> endpoints, boolean zoneAffinity) {
        boolean compared = summary.hasRoundRobinMaxOverAvg();
        if (summary.getIdle() || (!compared && summary.getFailing() + summary.getSuspects() > 0)) {
            return OptionalDouble.empty();
        }
        boolean noGain = compared && summary.getRoundRobinMaxOverAvg() < summary.getMaxOverAvg() + SAME;
        return estimate(endpoints, zoneAffinity).stream()
                .map(saved -> noGain ? Math.min(0, saved) : saved)
                .findAny();
    }

    /** Empty without two loaded endpoints. Under zone affinity, weights compare only within a zone. */
    private static OptionalDouble estimate(List<Row> endpoints, boolean zoneAffinity) {
        List<Double> now = new ArrayList<>();
        List<Double> unweighted = new ArrayList<>();
        for (List<Row> peers : endpoints.stream()
                .filter(row -> row.state().equals("active") && row.load() != null)
                .collect(Collectors.groupingBy(row -> zoneAffinity ? row.zone() : ""))
                .values()) {
            double meanWeight = peers.stream().mapToInt(Row::weight).average().orElseThrow();
            for (Row row : peers) {
                double relative = row.weight() / meanWeight;
                if (relative >= LEAST_RELATIVE_WEIGHT) {
                    now.add(row.liveLoad().orElseThrow());
                    unweighted.add(row.liveLoad().orElseThrow() / relative);
                }
            }
        }
        if (now.size() < 2 || p95(now) == 0) {
            return OptionalDouble.empty();
        }
        return OptionalDouble.of(now.size() * (p95(unweighted) / p95(now) - 1));
    }

    private static double p95(List<Double> loads) {
        return Quantiles.percentiles().index(95).compute(loads);
    }
}
