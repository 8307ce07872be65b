package io.evenkeel.control.evidence;

import com.google.common.primitives.Doubles;
import com.google.common.primitives.Ints;
import io.evenkeel.api.Figure;
import io.evenkeel.api.Load;
import io.evenkeel.control.checkpoint.InboxState;
import java.util.Arrays;

/** What one origin has said of an endpoint. Figures are copied, since a report that was kept would outlive a young collection. */
final class Inbox {
    final String origin;
    final boolean fromHost;
    final Cadence cadence;
    final double[] latest;

    /** Of the measurements that the next round will take; or, if there are none, of those that the last one took. */
    final double[] means;

    private final int[] counts;
    boolean pending;

    Inbox(String origin, boolean fromHost) {
        this.origin = origin;
        this.fromHost = fromHost;
        cadence = new Cadence();
        latest = new double[Figure.ALL.size()];
        means = new double[Figure.ALL.size()];
        counts = new int[Figure.ALL.size()];
    }

    Inbox(InboxState state, long now) {
        origin = state.getOrigin();
        fromHost = state.getFromHost();
        cadence = new Cadence(state.getCadence(), now);
        latest = Arrays.copyOf(Doubles.toArray(state.getLatestList()), Figure.ALL.size());
        means = Arrays.copyOf(Doubles.toArray(state.getMeansList()), Figure.ALL.size());
        counts = Arrays.copyOf(Ints.toArray(state.getCountsList()), Figure.ALL.size());
        pending = state.getPending();
    }

    void add(Load load, long now, long interval) {
        cadence.beat(now, interval);
        if (!pending) {
            pending = true;
            Arrays.fill(means, Double.NaN);
            Arrays.fill(counts, 0);
        }
        for (int i = 0; i < latest.length; i++) {
            latest[i] = load.value(Figure.ALL.get(i));
            if (!Double.isNaN(latest[i])) {
                // A running mean, which equal values leave exactly as it is.
                means[i] = ++counts[i] == 1 ? latest[i] : means[i] + (latest[i] - means[i]) / counts[i];
            }
        }
    }

    boolean isHeard(long now, long interval, long assumedPeriod) {
        return pending
                || cadence.since(now) <= Cadence.MISSED_PERIODS * Math.max(interval, cadence.periodOr(assumedPeriod));
    }

    Load latest() {
        return Load.of(figure -> latest[figure.index()]);
    }

    InboxState snapshot(long now) {
        return InboxState.newBuilder()
                .setOrigin(origin)
                .setFromHost(fromHost)
                .setCadence(cadence.snapshot(now))
                .addAllLatest(Doubles.asList(latest))
                .addAllMeans(Doubles.asList(means))
                .addAllCounts(Ints.asList(counts))
                .setPending(pending)
                .build();
    }
}
