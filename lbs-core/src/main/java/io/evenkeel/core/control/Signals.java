package io.evenkeel.core.control;

import io.evenkeel.api.Load;
import io.evenkeel.api.Metric;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Puts each endpoint's figures on one scale, its level: the log of the greatest of its metrics, each relative to the
 * fleet's median, plus a penalty for failing more than the fleet does. Medians keep one wrong reporter from moving
 * anyone else's level.
 */
final class Signals {
    private static final Metric[] METRICS = Metric.values();

    /** No figure counts as more than this many times the fleet's, or less than its inverse. */
    private static final double RANGE = 1000;

    /** Beside another metric, requests in flight count only beyond this multiple of the fleet's, plus the slack. */
    private static final double INFLIGHT_MARGIN = 1.5;

    private static final double INFLIGHT_SLACK = 0.5;

    /** The level added by failing every request. It outweighs errors that cost a hundredth of a success. */
    private static final double FAILURE_PENALTY = 7;

    private static final double NOTABLE_PENALTY = 0.02;

    private final Sample sample = new Sample();
    private final Map<Metric, Double> typical = new EnumMap<>(Metric.class);
    private final Traffic traffic = new Traffic();
    private double typicalRps = Double.NaN;

    /** Sets every member's level. Returns whether there is traffic enough for the levels to mean something. */
    boolean measure(List<Member> members, Set<Metric> metrics) {
        boolean enough = survey(members, metrics);
        double usualFailures = usualFailureRate(members);
        for (Member member : members) {
            setLevel(member.reading, usualFailures);
        }
        markStuck(members);
        return enough;
    }

    /** Whether these few have traffic enough by themselves. It leaves their levels alone. */
    static boolean isBusy(List<Member> members, Set<Metric> metrics) {
        return new Signals().survey(members, metrics);
    }

    /** The medians that the last round compared endpoints with. */
    Load typical() {
        return new Load(
                given(typical(Metric.CPU)),
                given(typical(Metric.GPU)),
                given(typical(Metric.UTILIZATION)),
                given(typical(Metric.INFLIGHT)),
                given(typicalRps),
                null);
    }

    void carry(Checkpoint checkpoint) {
        typicalRps = checkpoint.number(typicalRps);
        for (Metric metric : METRICS) {
            typical.put(metric, checkpoint.number(typical(metric)));
        }
        traffic.carry(checkpoint);
    }

    /** Finds the typical figures, and returns whether they show traffic enough. */
    private boolean survey(List<Member> members, Set<Metric> metrics) {
        // Endpoints in slow start are lightly loaded on purpose, so they are no standard for the others.
        boolean anyWarm = members.stream().anyMatch(m -> m.isWarm() && isReporting(m));
        typical.clear();
        double busiest = Double.NaN;
        for (Metric metric : metrics) {
            double figure = typical(members, anyWarm, load -> load.get(metric));
            typical.put(metric, figure);
            if (metric != Metric.INFLIGHT && (Double.isNaN(busiest) || figure > busiest)) {
                busiest = figure;
            }
        }
        typicalRps = typical(members, anyWarm, Load::rps);
        double rps = sample.upperQuartile() > 0 ? sample.upperQuartile() : typicalRps;
        return traffic.isEnough(members.size(), rps, typical(Metric.INFLIGHT), busiest);
    }

    private static @Nullable Double given(double figure) {
        return Double.isNaN(figure) ? null : Math.min(figure, Load.MAX_FIGURE);
    }

    /** The greatest of the chosen fractions, or failing those the requests in flight; 0 if there is neither. */
    static double principal(Load load, Set<Metric> metrics) {
        double greatest = 0;
        for (Metric metric : metrics) {
            Double figure = load.get(metric);
            greatest = metric != Metric.INFLIGHT && figure != null ? Math.max(greatest, figure) : greatest;
        }
        Double inflight = load.inflight();
        return greatest == 0 && inflight != null && metrics.contains(Metric.INFLIGHT) ? inflight : greatest;
    }

    private void setLevel(Reading reading, double usualFailures) {
        double greatest = -1;
        for (Metric metric : METRICS) {
            Double figure = reading.load.get(metric);
            if (metric != Metric.INFLIGHT && figure != null && typical(metric) > 0) {
                greatest = Math.max(greatest, figure / typical(metric));
            }
        }
        double queue = relativeInflight(reading.load, greatest < 0);
        reading.queueing = queue > greatest;
        reading.busy = log(greatest < 0 ? queue : greatest);
        double penalty = FAILURE_PENALTY * excessFailures(reading, usualFailures);
        reading.failing = penalty > NOTABLE_PENALTY;
        reading.level = (reading.queueing ? log(queue) : reading.busy) + penalty;
    }

    private static double log(double ratio) {
        return ratio < 0 ? Double.NaN : Math.log(Math.max(1 / RANGE, Math.min(RANGE, ratio)));
    }

    /** Negative if it says nothing. */
    private double relativeInflight(Load load, boolean alone) {
        Double inflight = load.inflight();
        double usual = typical(Metric.INFLIGHT);
        if (inflight == null || !(usual > 0)) {
            return -1;
        }
        if (alone) {
            return inflight / usual;
        }
        // A machine with more cores rightly holds more requests. Only those beyond its share of the traffic count.
        Double rps = load.rps();
        double size = rps != null && typicalRps > 0 ? Math.max(1, Math.min(RANGE, rps / typicalRps)) : 1;
        return inflight / (INFLIGHT_MARGIN * usual * size + INFLIGHT_SLACK);
    }

    /** The lower quartile, so that the healthy are the standard even when most endpoints fail. */
    private double usualFailureRate(List<Member> members) {
        sample.clear();
        double requests = 0;
        for (Member member : members) {
            if (isReporting(member)
                    && member.reading.requests > 0
                    && member.load().eps() != null) {
                sample.add(member.reading.failureRate());
                requests += member.reading.requests;
            }
        }
        if (sample.size() == 0) {
            return 0;
        }
        // Chance alone spreads the rates, the more so the fewer the requests.
        double mean = sample.mean();
        double chance = Math.sqrt(mean * (1 - mean) * sample.size() / (requests + 1));
        return 1.2 * sample.lowerQuartile() + 2 * chance;
    }

    private static double excessFailures(Reading reading, double usual) {
        // One imagined success keeps a lone failure from counting as a certainty.
        return Math.max(0, reading.failures / (reading.requests + 1) - usual);
    }

    private static void markStuck(List<Member> members) {
        int moving = 0;
        for (Member member : members) {
            moving += member.isMeasured() ? (member.reading.isRepeat() ? -1 : 1) : 0;
        }
        for (Member member : members) {
            member.reading.stuck = moving > 0 && member.reading.isRepeat();
        }
    }

    private double typical(Metric metric) {
        Double figure = typical.get(metric);
        return figure == null ? Double.NaN : figure;
    }

    /** The median, or the mean where most figures are zero. NaN if nobody reports it. */
    private double typical(List<Member> members, boolean warmOnly, Function<Load, @Nullable Double> figure) {
        sample.clear();
        for (Member member : members) {
            Double value = figure.apply(member.load());
            if (value != null && !member.silent && (member.isWarm() || !warmOnly)) {
                sample.add(value);
            }
        }
        double median = sample.median();
        return median > 0 ? median : sample.mean();
    }

    private static boolean isReporting(Member member) {
        return !member.silent && member.loads.hasBegun();
    }
}
