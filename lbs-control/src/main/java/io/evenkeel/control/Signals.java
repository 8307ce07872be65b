package io.evenkeel.control;

import static io.evenkeel.control.Numbers.clamp;

import io.evenkeel.api.Load;
import io.evenkeel.api.Metric;
import java.util.Arrays;
import java.util.Set;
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

    private final Traffic traffic = new Traffic();

    /** By metric; NaN for one that is not chosen, or that nobody reports. */
    private final double[] typical = new double[METRICS.length];

    private double typicalRps = Double.NaN;
    private double usualFailures;

    Signals() {
        Arrays.fill(typical, Double.NaN);
    }

    /** Sets every member's level. Returns whether there is traffic enough for the levels to mean something. */
    boolean measure(Ledger ledger, Set<Metric> metrics) {
        Readings readings = ledger.readings;
        int[] rows = new int[ledger.serving()];
        for (int row = 0; row < rows.length; row++) {
            rows[row] = row;
        }
        boolean enough = survey(ledger, rows, metrics);
        int measured = 0;
        int still = 0;
        for (int row = 0; row < rows.length; row++) {
            setLevel(readings, row);
            readings.stuck[row] = false;
            if (ledger.isMeasured(row)) {
                measured++;
                still += readings.isRepeat(row) ? 1 : 0;
            }
        }
        for (int row = 0; row < rows.length && still > 0 && measured > 2 * still; row++) {
            readings.stuck[row] = readings.isRepeat(row);
        }
        return enough;
    }

    /** Whether these few have traffic enough by themselves. It leaves their levels alone. */
    static boolean isBusy(Ledger ledger, int[] rows, Set<Metric> metrics) {
        return new Signals().survey(ledger, rows, metrics);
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
    static double principal(Readings readings, int row, Set<Metric> metrics) {
        double greatest = 0;
        for (Metric metric : metrics) {
            double figure = readings.figures(metric)[row];
            greatest = metric != Metric.INFLIGHT && figure > greatest ? figure : greatest;
        }
        double inflight = readings.inflight[row];
        return greatest == 0 && inflight > 0 && metrics.contains(Metric.INFLIGHT) ? inflight : greatest;
    }

    void carry(Checkpoint checkpoint) {
        typicalRps = checkpoint.number(typicalRps);
        usualFailures = checkpoint.number(usualFailures);
        Arrays.setAll(typical, i -> checkpoint.number(typical[i]));
        traffic.carry(checkpoint);
    }

    /** Finds the typical figures, and returns whether they show traffic enough. */
    private boolean survey(Ledger ledger, int[] rows, Set<Metric> metrics) {
        int[] standard = standard(ledger, rows);
        double busiest = Double.NaN;
        for (Metric metric : METRICS) {
            double figure = metrics.contains(metric)
                    ? middle(ledger.sample().addGiven(ledger.readings.figures(metric), standard))
                    : Double.NaN;
            typical[metric.ordinal()] = figure;
            if (metric != Metric.INFLIGHT && (Double.isNaN(busiest) || figure > busiest)) {
                busiest = figure;
            }
        }
        usualFailures = usualFailureRate(ledger, rows);
        Sample rates = ledger.sample().addGiven(ledger.readings.rps, standard);
        typicalRps = middle(rates);
        double upperRps = rates.upperQuartile();
        return traffic.isEnough(rows.length, upperRps > 0 ? upperRps : typicalRps, typical(Metric.INFLIGHT), busiest);
    }

    /** Endpoints in slow start are lightly loaded on purpose, so they are no standard for the others. */
    private static int[] standard(Ledger ledger, int[] rows) {
        boolean anyWarm = false;
        boolean all = true;
        for (int row : rows) {
            boolean sound = ledger.isWarm(row) && !ledger.silent[row];
            anyWarm = anyWarm || (sound && ledger.loads.hasBegun(row));
            all &= sound;
        }
        boolean warmOnly = anyWarm;
        return all
                ? rows
                : Arrays.stream(rows)
                        .filter(row -> !ledger.silent[row] && (ledger.isWarm(row) || !warmOnly))
                        .toArray();
    }

    private void setLevel(Readings readings, int row) {
        double greatest = greater(-1, readings.cpu[row], typical(Metric.CPU));
        greatest = greater(greatest, readings.gpu[row], typical(Metric.GPU));
        greatest = greater(greatest, readings.utilization[row], typical(Metric.UTILIZATION));
        double queue = relativeInflight(readings.inflight[row], readings.rps[row], greatest < 0);
        boolean queueing = queue > greatest;
        double busy = log(greatest < 0 ? queue : greatest);
        double penalty = FAILURE_PENALTY * excessFailures(readings.failures[row], readings.requests[row]);
        readings.queueing[row] = queueing;
        readings.busy[row] = busy;
        readings.failing[row] = penalty > NOTABLE_PENALTY;
        readings.level[row] = (queueing && greatest >= 0 ? log(queue) : busy) + penalty;
    }

    private static double greater(double ratio, double figure, double usual) {
        return usual > 0 && figure / usual > ratio ? figure / usual : ratio;
    }

    private static double log(double ratio) {
        return ratio < 0 ? Double.NaN : Numbers.log(clamp(ratio, 1 / RANGE, RANGE));
    }

    /** Negative if it says nothing. */
    private double relativeInflight(double inflight, double rps, boolean alone) {
        double usual = typical(Metric.INFLIGHT);
        if (Double.isNaN(inflight) || !(usual > 0)) {
            return -1;
        }
        if (alone) {
            return inflight / usual;
        }
        // A machine with more cores rightly holds more requests. Only those beyond its share of the traffic count.
        double size = rps > 0 && typicalRps > 0 ? Math.max(1, Math.min(RANGE, rps / typicalRps)) : 1;
        return inflight / (INFLIGHT_MARGIN * usual * size + INFLIGHT_SLACK);
    }

    /** The lower quartile, so that the healthy are the standard even when most endpoints fail. */
    private static double usualFailureRate(Ledger ledger, int[] rows) {
        Readings readings = ledger.readings;
        if (!ledger.anyServing(row -> readings.failures[row] > 0)) {
            return 0;
        }
        Sample failureRates = ledger.sample();
        double requests = 0;
        for (int row : rows) {
            if (!ledger.silent[row] && readings.requests[row] > 0 && !Double.isNaN(readings.eps[row])) {
                failureRates.add(readings.failures[row] / readings.requests[row]);
                requests += readings.requests[row];
            }
        }
        double mean = failureRates.mean();
        if (!(mean > 0)) {
            return 0;
        }
        // Chance alone spreads the rates, the more so the fewer the requests.
        double chance = Math.sqrt(mean * (1 - mean) * failureRates.size() / (requests + 1));
        return 1.2 * failureRates.lowerQuartile() + 2 * chance;
    }

    private double excessFailures(double failures, double requests) {
        // One imagined success keeps a lone failure from counting as a certainty.
        return failures == 0 ? 0 : Math.max(0, failures / (requests + 1) - usualFailures);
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
        return Readings.given(Math.min(figure, Load.MAX_FIGURE));
    }
}
