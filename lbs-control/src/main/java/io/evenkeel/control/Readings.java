package io.evenkeel.control;

import static java.lang.Double.NaN;

import io.evenkeel.api.Load;
import io.evenkeel.api.Metric;
import org.jspecify.annotations.Nullable;

/** For each row, the load of the last round that had any, and what {@link Signals} made of it. */
final class Readings {
    /** A reporter that samples more slowly than it sends repeats itself. Beyond this, the load is just steady. */
    private static final int RESENDS = 5;

    private static final double FAILURE_MEMORY = 0.5;

    // The means of that round's reports; NaN where they gave none.
    double[] cpu = {};
    double[] gpu = {};
    double[] utilization = {};
    double[] inflight = {};
    double[] rps = {};
    double[] eps = {};

    // Recent requests, and the failed among them, as decaying counts.
    double[] requests = {};
    double[] failures = {};

    /** The log of the weight that its load is thought to have been measured under. */
    double[] under = {};
    /** The log of the load relative to the fleet's, penalties included. NaN if there is none. */
    double[] level = {};
    /** The level by its main metrics alone, with no regard to queues or failures. */
    double[] busy = {};
    /** {@code busy - under} when last fresh: the cost of a unit of weight. NaN if there is none. */
    double[] cost = {};

    double[] costUnder = {};
    /** Whether {@link #level} comes from requests in flight. */
    boolean[] queueing = {};
    /** Whether failures add noticeably to {@link #level}. */
    boolean[] failing = {};

    boolean[] fresh = {};
    /** Whether its figures stand still while the fleet's move. */
    boolean[] stuck = {};

    private boolean[] seen = {};
    private boolean[] varies = {};
    private int[] repeats = {};

    /** Takes up the pending reports, so that each is used once. */
    void close(int row, Inbox inbox, double applied, double seconds) {
        fresh[row] = inbox.take(row);
        if (!fresh[row]) {
            return;
        }
        if (isUnchanged(row, inbox)) {
            repeats[row] = Math.min(repeats[row] + 1, RESENDS + 1);
        } else {
            varies[row] = seen[row];
            seen[row] = true;
            repeats[row] = 0;
        }
        if (isResent(row)) {
            return;
        }
        cpu[row] = inbox.mean(row, Inbox.CPU);
        gpu[row] = inbox.mean(row, Inbox.GPU);
        utilization[row] = inbox.mean(row, Inbox.UTILIZATION);
        inflight[row] = inbox.mean(row, Inbox.INFLIGHT);
        rps[row] = inbox.mean(row, Inbox.RPS);
        eps[row] = inbox.mean(row, Inbox.EPS);
        under[row] = applied;
        boolean counted = rps[row] > 0;
        requests[row] = FAILURE_MEMORY * requests[row] + (counted ? rps[row] * seconds : 0);
        failures[row] =
                FAILURE_MEMORY * failures[row] + (counted && eps[row] > 0 ? Math.min(eps[row], rps[row]) * seconds : 0);
    }

    Load load(int row) {
        return load(cpu[row], gpu[row], utilization[row], inflight[row], rps[row], eps[row]);
    }

    double[] figures(Metric metric) {
        return switch (metric) {
            case CPU -> cpu;
            case GPU -> gpu;
            case UTILIZATION -> utilization;
            case INFLIGHT -> inflight;
        };
    }

    boolean isRepeat(int row) {
        return repeats[row] > 0;
    }

    /** Whether the last report seems to be an earlier measurement, sent again. */
    boolean isResent(int row) {
        return repeats[row] > 0 && repeats[row] <= RESENDS && varies[row];
    }

    /** How much of this noise can be put down to the fewness of its requests. None, if it does not count them. */
    double luck(int row, double noise) {
        double perRound = requests[row] * (1 - FAILURE_MEMORY);
        return perRound == 0 ? 0 : perRound * noise * noise < 1 ? noise : 1 / Math.sqrt(perRound);
    }

    void apply(Columns columns) {
        cpu = columns.of(cpu, NaN);
        gpu = columns.of(gpu, NaN);
        utilization = columns.of(utilization, NaN);
        inflight = columns.of(inflight, NaN);
        rps = columns.of(rps, NaN);
        eps = columns.of(eps, NaN);
        requests = columns.of(requests, 0);
        failures = columns.of(failures, 0);
        under = columns.of(under, 0);
        level = columns.of(level, NaN);
        busy = columns.of(busy, 0);
        cost = columns.of(cost, NaN);
        costUnder = columns.of(costUnder, 0);
        queueing = columns.of(queueing);
        failing = columns.of(failing);
        fresh = columns.of(fresh);
        stuck = columns.of(stuck);
        seen = columns.of(seen);
        varies = columns.of(varies);
        repeats = columns.of(repeats);
    }

    static Load load(double cpu, double gpu, double utilization, double inflight, double rps, double eps) {
        return new Load(given(cpu), given(gpu), given(utilization), given(inflight), given(rps), given(eps));
    }

    private boolean isUnchanged(int row, Inbox inbox) {
        return same(cpu[row], inbox.mean(row, Inbox.CPU))
                && same(gpu[row], inbox.mean(row, Inbox.GPU))
                && same(utilization[row], inbox.mean(row, Inbox.UTILIZATION))
                && same(inflight[row], inbox.mean(row, Inbox.INFLIGHT))
                && same(rps[row], inbox.mean(row, Inbox.RPS))
                && same(eps[row], inbox.mean(row, Inbox.EPS));
    }

    /** By their bits, since {@code Double.compare} would branch on which is the greater, and that is chance. */
    private static boolean same(double one, double other) {
        return Double.doubleToLongBits(one) == Double.doubleToLongBits(other);
    }

    static @Nullable Double given(double figure) {
        return Double.isNaN(figure) ? null : figure;
    }
}
