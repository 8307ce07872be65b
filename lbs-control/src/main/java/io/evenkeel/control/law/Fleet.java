package io.evenkeel.control.law;

import io.evenkeel.api.Metric;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.pools.Pool;
import io.evenkeel.control.signals.RoundSignals;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link Law} is shown.
 *
 * @param members the rotation. A member's place in it is its row.
 * @param warmth by row, the fraction of its weight that slow start and its clients' reports allow
 * @param survey null between rounds, and in a round that has nothing to act on
 * @param noise the standard deviation of one signal
 */
@SuppressWarnings("ArrayRecordComponent")
public record Fleet(
        List<Member> members,
        List<Pool> pools,
        Set<Metric> metrics,
        double[] warmth,
        @Nullable RoundSignals survey,
        double noise) {
    /** By row, whether there is a new measurement from a pool with traffic enough to learn from. */
    public boolean[] news() {
        boolean[] news = new boolean[members.size()];
        for (int p = 0; survey != null && p < pools.size(); p++) {
            for (int row : pools.get(p).rows()) {
                news[row] = !survey.quiet().get(p) && survey.signals().get(row).isUnused();
            }
        }
        return news;
    }
}
