package io.evenkeel.control.law;

import io.evenkeel.control.checkpoint.LawState;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.pools.Pool;
import io.evenkeel.core.control.Strategy;
import java.util.List;

/** A strategy at work on one service. Unlike a {@link Strategy.Weigher}, it sees the signals and the pools. */
@FunctionalInterface
public interface Law {
    /**
     * Called in every round, and between rounds when the members or settings change.
     *
     * @param share the fraction of the published weights that this law sets; 0 in a dry run
     * @param weights by row, to be changed in place. They arrive as it last left them, with a mean of 1.
     */
    void weigh(Fleet fleet, double share, double[] weights);

    /** One that keeps nothing here goes on from its weights alone. */
    default LawState snapshot() {
        return LawState.getDefaultInstance();
    }

    default void restore(LawState state, List<Member> rotation, List<Pool> pools) {}
}
