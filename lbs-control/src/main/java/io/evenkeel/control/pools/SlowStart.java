package io.evenkeel.control.pools;

import io.evenkeel.control.membership.Member;
import java.util.List;

/**
 * Holds traffic back from members that are warming up. What one is spared, the rest of its pool must carry, so however
 * many are warming, only a set part of the pool's capacity is withheld.
 */
public final class SlowStart {
    private static final double COLD = 0.1;

    /** It makes the warm at most 17% busier. */
    private static final double MOST_WITHHELD = 0.145;

    private SlowStart() {}

    /**
     * By row, the fraction of its weight that each member may have. It is 1 for the warmest of a pool, even if they are
     * warming too, since nobody could take their traffic.
     */
    public static double[] warmth(List<Pool> pools, double[] weights) {
        double[] warmth = new double[weights.length];
        for (Pool pool : pools) {
            double warmest = warmest(pool);
            double total = 0;
            double withheld = 0;
            for (int i = 0; i < pool.size(); i++) {
                int row = pool.rows()[i];
                warmth[row] = byRamp(pool.members().get(i)) / warmest;
                total += weights[row];
                withheld += weights[row] * (1 - warmth[row]);
            }
            if (withheld > MOST_WITHHELD * total) {
                for (int row : pool.rows()) {
                    warmth[row] = 1 - (1 - warmth[row]) * MOST_WITHHELD * total / withheld;
                }
            }
        }
        return warmth;
    }

    /** How far the warmest of a pool has come, as a fraction of its weight; 0 if the pool is empty. */
    public static double warmest(Pool pool) {
        double warmest = 0;
        for (Member member : pool.members()) {
            warmest = Math.max(warmest, byRamp(member));
        }
        return warmest;
    }

    private static double byRamp(Member member) {
        return member.ramp() >= 1 ? 1 : COLD + (1 - COLD) * member.ramp();
    }
}
