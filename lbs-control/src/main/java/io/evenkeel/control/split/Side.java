package io.evenkeel.control.split;

import io.evenkeel.api.SplitSettings;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.pools.Pool;
import io.evenkeel.control.pools.PoolLoad;
import java.util.List;
import java.util.Set;

/** One side of a split, for as long as it has endpoints. */
final class Side {
    /** The loads beyond which a side gives traffic up. That of the rest goes to a canary, so it waits until it must. */
    private static final double CEILING = 0.85;

    private static final double CEILING_OF_REST = 0.95;

    /** A side that is cut keeps this part of its share, and at most this much: enough to see how it fares. */
    private static final double PROBING_PART = 0.1;

    private static final double MOST_PROBING = 0.01;

    final String value;
    final ShareLimit limit;
    final Averages averages = new Averages();

    /** Its members in rotation. */
    Pool pool = Pool.empty("");

    PoolLoad load = new PoolLoad(0, Double.NaN, Double.NaN, 0);
    double share;
    boolean tooSmall;
    String cutBecause = "";

    /** Those out of rotation too, so that a canary whose health check flaps stays cut. */
    private Set<Member> members;

    private CanaryWatch watch = new CanaryWatch();

    Side(String value, Set<Member> members, double shareOfEach) {
        this.value = value;
        this.members = members;
        limit = new ShareLimit(isRest() ? CEILING_OF_REST : CEILING, shareOfEach);
    }

    /** Other endpoints may be another build, so a cut is lifted. Until there is one, the evidence goes on adding up. */
    void follow(Set<Member> next) {
        if (isCut() && !next.equals(members)) {
            pardon();
        }
        members = next;
    }

    void pardon() {
        cutBecause = "";
        watch = new CanaryWatch();
    }

    void judge(List<Member> others, long interval) {
        if (!isRest() && !isCut()) {
            cutBecause = watch.judge(pool.members(), others, interval).orElse("");
        }
    }

    /** Before its limit and its slow start. */
    double allowed(SplitSettings settings) {
        double wanted = pool.size() == 0 ? 0 : settings.share(value);
        return isCut() ? Math.min(MOST_PROBING, PROBING_PART * wanted) : wanted;
    }

    double room() {
        return Math.max(0, limit.of(pool.size()) - share);
    }

    boolean isRest() {
        return value.equals(SplitSettings.REST);
    }

    boolean isCut() {
        return !cutBecause.isEmpty();
    }
}
