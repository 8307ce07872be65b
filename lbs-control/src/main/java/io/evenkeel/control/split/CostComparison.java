package io.evenkeel.control.split;

import com.google.common.math.Stats;
import io.evenkeel.api.Limits;
import io.evenkeel.control.statistics.Sample;
import io.evenkeel.proto.v1.pools.SideStatus;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Compares what a request costs on one side with what it costs on another, the baseline.
 *
 * <pre>log((cpu - upkeep) / rps) = side + machine + noise</pre>
 *
 * <p>A machine's term is learned while the baseline runs on it, and is remembered afterwards. On any other machine it is
 * unknown, and the spread among the baseline's machines widens the interval. So does whatever is not known of upkeep, which
 * matters where the sides are not equally busy.
 */
final class CostComparison {
    /** Until traffic has varied enough to show it. */
    private static final double MOST_ASSUMED_UPKEEP = 0.1;

    /** Two processes of one build on one machine differ by about this much. */
    private static final double LEAST_DEVIATION = 0.01;

    /** Each machine's term, the least recently learned first. */
    private final Map<String, Double> machines = new LinkedHashMap<>();

    private double leastUpkeep;
    private double mostUpkeep = MOST_ASSUMED_UPKEEP;

    /** The variance among the baseline's endpoints that share a machine. */
    private double withinMachines;

    /** Takes a round. */
    void learn(Side baseline, Collection<Side> sides) {
        List<RequestCost> all =
                sides.stream().flatMap(side -> side.averages.costs().stream()).toList();
        List<RequestCost> telling =
                all.stream().filter(RequestCost::showsUpkeep).toList();
        if (!telling.isEmpty()) {
            leastUpkeep =
                    Math.max(0, Sample.of(telling, RequestCost::leastUpkeep).median());
            mostUpkeep = Math.max(
                    leastUpkeep, Sample.of(telling, RequestCost::mostUpkeep).median());
        }
        List<RequestCost> costs = baseline.averages.costs();
        double level = level(costs, upkeep());
        Map<String, List<RequestCost>> byMachine = costs.stream().collect(Collectors.groupingBy(RequestCost::machine));
        double squares = 0;
        for (Map.Entry<String, List<RequestCost>> machine : byMachine.entrySet()) {
            double[] logs = machine.getValue().stream()
                    .mapToDouble(cost -> cost.logCost(upkeep()))
                    .toArray();
            machines.remove(machine.getKey());
            machines.put(machine.getKey(), Stats.meanOf(logs) - level);
            squares += logs.length * Stats.of(logs).populationVariance();
        }
        withinMachines = squares / Math.max(1, costs.size() - byMachine.size());
        while (machines.size() > Math.min(Limits.ENDPOINTS_PER_SERVICE, 4 * all.size() + 64)) {
            machines.remove(machines.keySet().iterator().next());
        }
    }

    /** Sets the ratio, or the reason why there is none. */
    void compare(Side side, Side baseline, SideStatus.Builder status) {
        List<RequestCost> own = side.averages.costs();
        List<RequestCost> others = baseline.averages.costs();
        if (own.isEmpty() || others.isEmpty()) {
            status.setNotCompared(
                    "each side needs six reports of CPU under traffic, after its slow start, and counts of requests");
            return;
        }
        long unknown = own.stream()
                .filter(cost -> !machines.containsKey(cost.machine()))
                .count();
        Stats spread = Stats.of(machines.values());
        if (unknown > 0 && spread.count() < 2) {
            status.setNotCompared(
                    "with one machine to compare with, a slower machine cannot be told from a dearer build");
            return;
        }
        double between =
                unknown == 0 ? 0 : spread.sampleVariance() * (unknown + (double) unknown * unknown / spread.count());
        double noise = own.stream()
                .mapToDouble(
                        cost -> 2 * Math.max(withinMachines, cost.noise(upkeep()) + LEAST_DEVIATION * LEAST_DEVIATION))
                .sum();
        double margin = Math.hypot(student(spread.count() - 1) * Math.sqrt(between), 2 * Math.sqrt(noise)) / own.size();
        double one = difference(own, others, leastUpkeep, spread.mean());
        double other = difference(own, others, mostUpkeep, spread.mean());
        status.getCpuPerRequestBuilder()
                .setRatio(Math.exp(difference(own, others, upkeep(), spread.mean())))
                .setLow(Math.exp(Math.min(one, other) - margin))
                .setHigh(Math.exp(Math.max(one, other) + margin));
    }

    private double difference(List<RequestCost> own, List<RequestCost> others, double upkeep, double usualMachine) {
        return Sample.of(own, cost -> cost.logCost(upkeep) - machines.getOrDefault(cost.machine(), usualMachine))
                        .mean()
                - level(others, upkeep);
    }

    /** The baseline's own term. It comes from the machines that are known, so that theirs stay on one scale as they come and go. */
    private double level(List<RequestCost> costs, double upkeep) {
        Sample known =
                Sample.of(costs, cost -> cost.logCost(upkeep) - machines.getOrDefault(cost.machine(), Double.NaN));
        return (known.size() > 0 ? known : Sample.of(costs, cost -> cost.logCost(upkeep))).mean();
    }

    private double upkeep() {
        return (leastUpkeep + mostUpkeep) / 2;
    }

    /** The 97.5th percentile of Student's t, to within 2%. */
    private static double student(long degrees) {
        double inverse = 1.0 / Math.max(1, degrees);
        return 1.96 + 2.4 * inverse + 2.8 * Math.pow(inverse, 2) + 5.5 * Math.pow(inverse, 3.7);
    }
}
