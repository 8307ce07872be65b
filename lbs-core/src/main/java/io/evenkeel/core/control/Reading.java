package io.evenkeel.core.control;

import io.evenkeel.api.Load;
import io.evenkeel.api.Metric;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One endpoint's load: the reports since the last round, and what {@link Signals} made of those before. */
final class Reading {
    private static final int FIGURES = 6;

    /** A reporter that samples more slowly than it sends repeats itself. Beyond this, the load is just steady. */
    private static final int RESENDS = 5;

    private static final double FAILURE_MEMORY = 0.5;

    /** Copied out of the report. Kept as it came, it would outlive a young collection, and die in the old generation. */
    private final double[] latest = {Double.NaN, Double.NaN, Double.NaN, Double.NaN, Double.NaN, Double.NaN};

    private final double[] means = new double[FIGURES];
    private final int[] counts = new int[FIGURES];
    private int pending;
    private boolean seen;
    private boolean varies;
    private int repeats;

    /** The means of the last round's reports; NaN where they gave none. Boxes would cost a cache miss each. */
    double cpu = Double.NaN;

    double gpu = Double.NaN;
    double utilization = Double.NaN;
    double inflight = Double.NaN;
    double rps = Double.NaN;
    double eps = Double.NaN;

    /** Recent requests, and the failed among them, as decaying counts. */
    double requests;

    double failures;

    /** The log of the weight that its load is thought to have been measured under. */
    double under;

    /** The log of the load relative to the fleet's, penalties included. NaN if there is none. */
    double level = Double.NaN;

    /** {@code busy - under} when last fresh: the cost of a unit of weight. NaN if there is none. */
    double cost = Double.NaN;

    double costUnder;

    /** The level by its main metrics alone, with no regard to queues or failures. */
    double busy;

    /** Whether {@link #level} comes from requests in flight. */
    boolean queueing;

    /** Whether failures add noticeably to {@link #level}. */
    boolean failing;

    boolean fresh;

    /** Whether its figures stand still while the fleet's move. */
    boolean stuck;

    void add(Load report) {
        if (pending++ == 0) {
            Arrays.fill(means, Double.NaN);
            Arrays.fill(counts, 0);
        }
        remember(report);
        for (int i = 0; i < FIGURES; i++) {
            if (!Double.isNaN(latest[i])) {
                counts[i]++;
                // A running mean, which equal values leave exactly as it is.
                means[i] = counts[i] == 1 ? latest[i] : means[i] + (latest[i] - means[i]) / counts[i];
            }
        }
    }

    boolean hasPending() {
        return pending > 0;
    }

    /** Takes up the pending reports, so that each is used once. */
    void close(double applied, double seconds) {
        fresh = pending > 0;
        if (!fresh) {
            return;
        }
        pending = 0;
        if (isUnchanged()) {
            repeats = Math.min(repeats + 1, RESENDS + 1);
        } else {
            varies = seen;
            seen = true;
            repeats = 0;
        }
        if (!isResent()) {
            take(means);
            under = applied;
            requests = FAILURE_MEMORY * requests + (rps > 0 ? rps * seconds : 0);
            failures = FAILURE_MEMORY * failures + (rps > 0 && eps > 0 ? Math.min(eps, rps) * seconds : 0);
        }
    }

    /** The last report's figures. */
    Load latest() {
        return load(latest);
    }

    Load load() {
        return load(figures());
    }

    double figure(Metric metric) {
        return switch (metric) {
            case CPU -> cpu;
            case GPU -> gpu;
            case UTILIZATION -> utilization;
            case INFLIGHT -> inflight;
        };
    }

    boolean isRepeat() {
        return repeats > 0;
    }

    /** Whether the last report seems to be an earlier measurement, sent again. */
    boolean isResent() {
        return varies && repeats > 0 && repeats <= RESENDS;
    }

    /** How much of this noise can be put down to the fewness of its requests. None, if it does not count them. */
    double luck(double noise) {
        double perRound = requests * (1 - FAILURE_MEMORY);
        return perRound == 0 ? 0 : perRound * noise * noise < 1 ? noise : 1 / Math.sqrt(perRound);
    }

    double failureRate() {
        return requests > 0 ? failures / requests : 0;
    }

    void carry(Checkpoint checkpoint) {
        Arrays.setAll(means, i -> checkpoint.number(means[i]));
        Arrays.setAll(counts, i -> checkpoint.number(counts[i]));
        pending = checkpoint.number(pending);
        seen = checkpoint.flag(seen);
        varies = checkpoint.flag(varies);
        repeats = checkpoint.number(repeats);
        remember(checkpoint.load(latest()));
        take(checkpoint.numbers(figures()));
        requests = checkpoint.number(requests);
        failures = checkpoint.number(failures);
        under = checkpoint.number(under);
        level = checkpoint.number(level);
        cost = checkpoint.number(cost);
        costUnder = checkpoint.number(costUnder);
        busy = checkpoint.number(busy);
        queueing = checkpoint.flag(queueing);
        failing = checkpoint.flag(failing);
        fresh = checkpoint.flag(fresh);
        stuck = checkpoint.flag(stuck);
    }

    private double[] figures() {
        return new double[] {cpu, gpu, utilization, inflight, rps, eps};
    }

    private boolean isUnchanged() {
        // Nearly always the first comparison decides.
        return Double.compare(cpu, means[0]) == 0 && Arrays.equals(figures(), means);
    }

    private void take(double[] figures) {
        cpu = figures[0];
        gpu = figures[1];
        utilization = figures[2];
        inflight = figures[3];
        rps = figures[4];
        eps = figures[5];
    }

    private void remember(Load report) {
        latest[0] = orNaN(report.cpu());
        latest[1] = orNaN(report.gpu());
        latest[2] = orNaN(report.utilization());
        latest[3] = orNaN(report.inflight());
        latest[4] = orNaN(report.rps());
        latest[5] = orNaN(report.eps());
    }

    private static Load load(double[] of) {
        return new Load(given(of[0]), given(of[1]), given(of[2]), given(of[3]), given(of[4]), given(of[5]));
    }

    private static @Nullable Double given(double figure) {
        return Double.isNaN(figure) ? null : figure;
    }

    private static double orNaN(@Nullable Double figure) {
        return figure == null ? Double.NaN : figure;
    }
}
