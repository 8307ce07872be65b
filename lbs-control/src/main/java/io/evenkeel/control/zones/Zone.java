package io.evenkeel.control.zones;

import static com.google.common.primitives.Doubles.constrainToRange;

import com.google.common.collect.Lists;
import io.evenkeel.api.Figure;
import io.evenkeel.api.Metric;
import io.evenkeel.control.law.Gain;
import io.evenkeel.control.law.OutlierFilter;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.signals.Baseline;
import io.evenkeel.control.signals.Signal;
import io.evenkeel.control.signals.Traffic;
import io.evenkeel.control.statistics.Sample;
import java.util.List;
import java.util.Set;
import java.util.function.IntToDoubleFunction;

/** One zone's endpoints, and what they say about the traffic that reaches it. */
final class Zone {
    /** A wrong reporter can pull its zone's figures by no more than an endpoint with twice the traffic would. */
    private static final double REACH = 0.7;

    private static final double MAX_ERROR = 1.5;

    /** Spill moves every client of a zone at once, so it is steered more gently than one endpoint's weight. */
    private static final double GENTLENESS = 0.7;

    /** What a round knows of the whole rotation, by row. Weights in force are logarithms. */
    @SuppressWarnings("ArrayRecordComponent")
    record Facts(List<Member> members, List<Signal> signals, double[] inForce, double[] warmth) {
        double rps(int row) {
            return members.get(row).reading().figures().value(Figure.RPS);
        }
    }

    private final OutlierFilter filter = new OutlierFilter();
    private final Gain gain = new Gain();

    /** Its members' places in the rotation. */
    List<Integer> rows = List.of();

    /** Requests for each unit of weight, or failing that load. NaN if no endpoint is measured. */
    double trafficPerWeight(Facts facts, boolean byRequests) {
        return Math.exp(mean(facts, row -> {
            Signal signal = facts.signals.get(row);
            return (byRequests ? Math.log(Math.max(facts.rps(row), 1e-9)) : signal.busy()) - signal.under();
        }));
    }

    /** The weight that its reports were measured under. */
    double weight(Facts facts) {
        return rows.stream()
                .mapToDouble(row -> Math.exp(
                        facts.signals.get(row).isMeasured()
                                ? facts.signals.get(row).under()
                                : facts.inForce[row]))
                .sum();
    }

    boolean countsRequests(Facts facts) {
        List<Integer> measured =
                rows.stream().filter(row -> facts.signals.get(row).isMeasured()).toList();
        return measured.isEmpty() || measured.stream().anyMatch(row -> !Double.isNaN(facts.rps(row)));
    }

    /** Its mean load, as it would be were all warm; {@code whole} includes queues and failures. */
    double load(Facts facts, boolean whole) {
        return mean(
                facts,
                row -> (whole
                                ? facts.signals.get(row).level()
                                : facts.signals.get(row).busy())
                        - Math.log(facts.warmth[row]));
    }

    /** Whether it has traffic enough to learn from, whatever the other zones have. */
    boolean isBusy(Facts facts, Set<Metric> metrics) {
        return new Traffic().isEnough(Baseline.of(Lists.transform(rows, facts.members::get), metrics), rows.size());
    }

    /** The part of a relative error in its estimated demand to act on now. */
    double correct(Facts facts, double error, double fleetNoise) {
        if (rows.stream().noneMatch(row -> facts.signals.get(row).isFresh())) {
            return 0;
        }
        double passed =
                filter.pass(constrainToRange(error, -MAX_ERROR, MAX_ERROR), 0, fleetNoise / Math.sqrt(rows.size()));
        return GENTLENESS * gain.next(passed, filter.noise(), 0) * passed;
    }

    private double mean(Facts facts, IntToDoubleFunction figure) {
        return Sample.of(rows, row -> facts.signals.get(row).isMeasured() ? figure.applyAsDouble(row) : Double.NaN)
                .winsorizedMean(REACH);
    }
}
