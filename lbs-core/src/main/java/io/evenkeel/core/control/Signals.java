package io.evenkeel.core.control;

import static io.evenkeel.core.control.Numbers.clamp;

import io.evenkeel.api.Load;
import io.evenkeel.api.Metric;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Puts each endpoint's figures on one scale, its level: the log of the greatest of its metrics, each relative to the
 * fleet's median, plus a penalty for failing more than the fleet does. Medians keep one wrong reporter from moving
 * anyone else's level.
 */
@SuppressWarnings("EnumOrdinal") // Arrays by metric: a map would box a figure that every endpoint is divided by.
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

    private final Sample[] figures =
            Stream.generate(Sample::new).limit(METRICS.length).toArray(Sample[]::new);
    private final Sample rates = new Sample();
    private final Sample failureRates = new Sample();
    private final Traffic traffic = new Traffic();

    /** By metric; NaN for one that is not chosen, or that nobody reports. */
    private final double[] typical = new double[METRICS.length];

    private double typicalRps = Double.NaN;
    private double usualFailures;

    Signals() {
        Arrays.fill(typical, Double.NaN);
    }

    /** Sets every member's level. Returns whether there is traffic enough for the levels to mean something. */
    boolean measure(List<Member> members, Set<Metric> metrics) {
        boolean enough = survey(members, metrics);
        int moving = 0;
        int still = 0;
        for (Member member : members) {
            setLevel(member.reading);
            member.reading.stuck = false;
            moving += member.isMeasured() && !member.reading.isRepeat() ? 1 : 0;
            still += member.isMeasured() && member.reading.isRepeat() ? 1 : 0;
        }
        if (still > 0 && moving > still) {
            members.forEach(member -> member.reading.stuck = member.reading.isRepeat());
        }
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

    /** The greatest of the chosen fractions, or failing those the requests in flight; 0 if there is neither. */
    static double principal(Reading reading, Set<Metric> metrics) {
        double greatest = 0;
        for (Metric metric : metrics) {
            greatest =
                    metric != Metric.INFLIGHT && reading.figure(metric) > greatest ? reading.figure(metric) : greatest;
        }
        return greatest == 0 && reading.inflight > 0 && metrics.contains(Metric.INFLIGHT) ? reading.inflight : greatest;
    }

    void carry(Checkpoint checkpoint) {
        typicalRps = checkpoint.number(typicalRps);
        usualFailures = checkpoint.number(usualFailures);
        Arrays.setAll(typical, i -> checkpoint.number(typical[i]));
        traffic.carry(checkpoint);
    }

    /** Finds the typical figures, and returns whether they show traffic enough. */
    private boolean survey(List<Member> members, Set<Metric> metrics) {
        double requests = gather(members);
        double busiest = Double.NaN;
        for (Metric metric : METRICS) {
            double figure = metrics.contains(metric) ? middle(figures(metric)) : Double.NaN;
            typical[metric.ordinal()] = figure;
            if (metric != Metric.INFLIGHT && (Double.isNaN(busiest) || figure > busiest)) {
                busiest = figure;
            }
        }
        usualFailures = usualFailureRate(requests);
        typicalRps = middle(rates);
        double upperRps = rates.upperQuartile();
        return traffic.isEnough(
                members.size(), upperRps > 0 ? upperRps : typicalRps, typical(Metric.INFLIGHT), busiest);
    }

    /** Fills the samples, and returns how many requests the failure rates are of. */
    private double gather(List<Member> members) {
        // Endpoints in slow start are lightly loaded on purpose, so they are no standard for the others.
        boolean anyWarm = members.stream().anyMatch(m -> m.isWarm() && !m.silent && m.loads.hasBegun());
        for (Sample sample : figures) {
            sample.clear();
        }
        rates.clear();
        failureRates.clear();
        double requests = 0;
        for (Member member : members) {
            Reading reading = member.reading;
            if (!member.silent && (member.isWarm() || !anyWarm)) {
                figures(Metric.CPU).addIfGiven(reading.cpu);
                figures(Metric.GPU).addIfGiven(reading.gpu);
                figures(Metric.UTILIZATION).addIfGiven(reading.utilization);
                figures(Metric.INFLIGHT).addIfGiven(reading.inflight);
                rates.addIfGiven(reading.rps);
            }
            if (!member.silent && reading.requests > 0 && !Double.isNaN(reading.eps)) {
                failureRates.add(reading.failureRate());
                requests += reading.requests;
            }
        }
        return requests;
    }

    private void setLevel(Reading reading) {
        double greatest = greater(-1, reading.cpu, typical(Metric.CPU));
        greatest = greater(greatest, reading.gpu, typical(Metric.GPU));
        greatest = greater(greatest, reading.utilization, typical(Metric.UTILIZATION));
        double queue = relativeInflight(reading, greatest < 0);
        reading.queueing = queue > greatest;
        reading.busy = log(greatest < 0 ? queue : greatest);
        double penalty = FAILURE_PENALTY * excessFailures(reading);
        reading.failing = penalty > NOTABLE_PENALTY;
        reading.level = (reading.queueing && greatest >= 0 ? log(queue) : reading.busy) + penalty;
    }

    private static double greater(double ratio, double figure, double usual) {
        return usual > 0 && figure / usual > ratio ? figure / usual : ratio;
    }

    private static double log(double ratio) {
        return ratio < 0 ? Double.NaN : Math.log(clamp(ratio, 1 / RANGE, RANGE));
    }

    /** Negative if it says nothing. */
    private double relativeInflight(Reading reading, boolean alone) {
        double usual = typical(Metric.INFLIGHT);
        if (Double.isNaN(reading.inflight) || !(usual > 0)) {
            return -1;
        }
        if (alone) {
            return reading.inflight / usual;
        }
        // A machine with more cores rightly holds more requests. Only those beyond its share of the traffic count.
        double size = reading.rps > 0 && typicalRps > 0 ? Math.max(1, Math.min(RANGE, reading.rps / typicalRps)) : 1;
        return reading.inflight / (INFLIGHT_MARGIN * usual * size + INFLIGHT_SLACK);
    }

    /** The lower quartile, so that the healthy are the standard even when most endpoints fail. */
    private double usualFailureRate(double requests) {
        double mean = failureRates.mean();
        if (!(mean > 0)) {
            return 0;
        }
        // Chance alone spreads the rates, the more so the fewer the requests.
        double chance = Math.sqrt(mean * (1 - mean) * failureRates.size() / (requests + 1));
        return 1.2 * failureRates.lowerQuartile() + 2 * chance;
    }

    private double excessFailures(Reading reading) {
        // One imagined success keeps a lone failure from counting as a certainty.
        return reading.failures == 0 ? 0 : Math.max(0, reading.failures / (reading.requests + 1) - usualFailures);
    }

    private Sample figures(Metric metric) {
        return figures[metric.ordinal()];
    }

    private double typical(Metric metric) {
        return typical[metric.ordinal()];
    }

    /** The median, or the mean where most figures are zero. NaN if nobody reports it. */
    private static double middle(Sample sample) {
        double median = sample.median();
        return median > 0 ? median : sample.mean();
    }

    private static @Nullable Double given(double figure) {
        return Double.isNaN(figure) ? null : Math.min(figure, Load.MAX_FIGURE);
    }
}
