package io.evenkeel.control;

import io.evenkeel.api.Metric;
import io.evenkeel.core.control.Strategy;
import java.util.List;
import java.util.Set;

/**
 * A strategy at work on one service. The contract is that of {@link Strategy.Weigher}, but it also sees the digested
 * signals, which are no part of the public interface.
 */
@FunctionalInterface
interface Law {
    void weigh(Fleet fleet, double[] weights);

    /** A law whose state goes into checkpoints. Any other starts again from its weights. */
    interface Learning extends Law {
        void carry(Checkpoint checkpoint);
    }

    /**
     * What a law is shown.
     *
     * @param members those in rotation; the same list until they change. A member's place in it is its row.
     * @param noise the standard deviation of one reading's {@link Readings#level}
     */
    record Fleet(List<Member> members, Ledger ledger, Set<Metric> metrics, double noise) {}
}
