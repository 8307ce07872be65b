package io.evenkeel.control;

import io.evenkeel.api.Load;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * For each row, the loads reported since the last round. They are copied out of their reports, which would otherwise
 * outlive a young collection. A figure that was not reported is NaN.
 */
final class Inbox {
    // The figures' places in a row.
    static final int CPU = 0;
    static final int GPU = 1;
    static final int UTILIZATION = 2;
    static final int INFLIGHT = 3;
    static final int RPS = 4;
    static final int EPS = 5;
    private static final int FIGURES = 6;

    private double[] latest = {};
    private double[] means = {};
    private int[] counts = {};
    private boolean[] pending = {};

    void add(int row, Load load) {
        if (!pending[row]) {
            pending[row] = true;
            Arrays.fill(means, row * FIGURES, (row + 1) * FIGURES, Double.NaN);
            Arrays.fill(counts, row * FIGURES, (row + 1) * FIGURES, 0);
        }
        add(row * FIGURES + CPU, load.cpu());
        add(row * FIGURES + GPU, load.gpu());
        add(row * FIGURES + UTILIZATION, load.utilization());
        add(row * FIGURES + INFLIGHT, load.inflight());
        add(row * FIGURES + RPS, load.rps());
        add(row * FIGURES + EPS, load.eps());
    }

    private void add(int cell, @Nullable Double figure) {
        latest[cell] = figure == null ? Double.NaN : figure;
        if (figure != null) {
            counts[cell]++;
            // A running mean, which equal values leave exactly as it is.
            means[cell] = counts[cell] == 1 ? figure : means[cell] + (figure - means[cell]) / counts[cell];
        }
    }

    boolean hasPending(int row) {
        return pending[row];
    }

    /** Returns whether there were reports. Their means stand until the next comes. */
    boolean take(int row) {
        boolean any = pending[row];
        pending[row] = false;
        return any;
    }

    double mean(int row, int figure) {
        return means[row * FIGURES + figure];
    }

    /** The last report's figures. */
    Load latest(int row) {
        int at = row * FIGURES;
        return Readings.load(
                latest[at + CPU],
                latest[at + GPU],
                latest[at + UTILIZATION],
                latest[at + INFLIGHT],
                latest[at + RPS],
                latest[at + EPS]);
    }

    void apply(Columns columns) {
        latest = columns.of(latest, FIGURES, Double.NaN);
        means = columns.of(means, FIGURES, Double.NaN);
        counts = columns.of(counts, FIGURES);
        pending = columns.of(pending);
    }
}
