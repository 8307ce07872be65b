package io.evenkeel.control.evidence;

import com.google.common.primitives.Doubles;
import com.google.common.primitives.Ints;
import io.evenkeel.api.Load;
import io.evenkeel.control.checkpoint.InboxState;
import java.util.Arrays;

/** What one origin has said of an endpoint. Figures are copied, since a report that was kept would outlive a young collection. */
final class Inbox {
    final String origin;
    final Cadence cadence;
    final double[] latest;

    /** Of the measurements that the next round will take; or, if there are none, of those that the last one took. */
    final double[] means;

    private final int[] counts;
    boolean pending;

    Inbox(String origin) {
        this.origin = origin;
        cadence = new Cadence();
        latest = new double[LoadFigures.COUNT];
        means = new double[LoadFigures.COUNT];
        counts = new int[LoadFigures.COUNT];
    }

    Inbox(InboxState state, long now) {
        origin = state.getOrigin();
        cadence = new Cadence(state.getCadence(), now);
        latest = Arrays.copyOf(Doubles.toArray(state.getLatestList()), LoadFigures.COUNT);
        means = Arrays.copyOf(Doubles.toArray(state.getMeansList()), LoadFigures.COUNT);
        counts = Arrays.copyOf(Ints.toArray(state.getCountsList()), LoadFigures.COUNT);
        pending = state.getPending();
    }

    void add(Load load, long now, long interval) {
        cadence.beat(now, interval);
        if (!pending) {
            pending = true;
            Arrays.fill(means, Double.NaN);
            Arrays.fill(counts, 0);
        }
        System.arraycopy(LoadFigures.array(load), 0, latest, 0, LoadFigures.COUNT);
        for (int i = 0; i < LoadFigures.COUNT; i++) {
            if (!Double.isNaN(latest[i])) {
                // A running mean, which equal values leave exactly as it is.
                means[i] = ++counts[i] == 1 ? latest[i] : means[i] + (latest[i] - means[i]) / counts[i];
            }
        }
    }

    InboxState snapshot(long now) {
        return InboxState.newBuilder()
                .setOrigin(origin)
                .setCadence(cadence.snapshot(now))
                .addAllLatest(Doubles.asList(latest))
                .addAllMeans(Doubles.asList(means))
                .addAllCounts(Ints.asList(counts))
                .setPending(pending)
                .build();
    }
}
