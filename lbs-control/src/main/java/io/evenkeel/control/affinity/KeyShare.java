package io.evenkeel.control.affinity;

import io.evenkeel.api.AffinitySettings;
import io.evenkeel.control.membership.Member;

/**
 * One endpoint's share of its pool's keys: what the law gave it, less room for the {@link Surplus} that popular keys bring. Shares are
 * logarithms, in which an equal one is 0.
 */
final class KeyShare {
    /** However popular its keys, it keeps this much of the share that its machine is due. */
    private static final double LEAST = 0.25;

    /** A popular key may leave well before the weight has made room for it, so the way down is in steps. */
    private static final double MAX_STEP = 0.15;

    /** After a longer step, a report that is in part from before it would mislead. */
    private static final double LONG_STEP = 0.05;

    private static final double UNDER_BOUND = Math.log(AffinitySettings.HOT_KEY_BOUND / 100.0);

    /** The least change of surplus that is taken for a popular key's coming or going. */
    private static final double POPULAR = 0.05;

    /** For so many rounds, such a change is put down to the last move. */
    private static final int TRIAL_ROUNDS = 12;

    private static final int COLD_ROUNDS = 180;

    final Member member;
    final Surplus surplus = new Surplus();
    final HotKey hotKey = new HotKey();

    /** NaN until it has one. */
    double share = Double.NaN;

    /** The share of the requests that the law last gave it. */
    double due;

    /** As in the last signal that the law was shown. */
    double requestsOverKeys;

    /** Whether slow start or its clients' reports hold it back. */
    boolean limited;

    /** Whether its last report had more failures than its pool's. */
    boolean failing;

    private boolean heldBack;

    /** The surplus that its share makes room for, and that which it was thought to have when it last moved. */
    private double allowance;

    private double surplusAtMove;

    /** Its allowance before its last move, if that gave up some of its reserve. */
    private double allowanceBeforeTrial = Double.NaN;

    private final Reserve reserve = new Reserve();
    private int roundsSinceMove = TRIAL_ROUNDS;
    private int blindRounds;

    private int coldRounds;

    KeyShare(Member member) {
        this.member = member;
    }

    void beginRound() {
        coldRounds = member.ramp() < 1 ? COLD_ROUNDS : Math.max(0, coldRounds - 1);
        roundsSinceMove = Math.min(roundsSinceMove + 1, TRIAL_ROUNDS + 1);
        blindRounds = Math.max(0, blindRounds - 1);
        reserve.beginRound();
    }

    /** {@code warmth} is the fraction of its weight that slow start and its clients' reports have left it. */
    void setDue(double next, double warmth) {
        heldBack = warmth < 1;
        limited = warmth < 1 && !isPinned();
        due = isPinned() ? next - Math.log(warmth) : next;
    }

    /** Whether a hot key decides its share, and the law does not. */
    boolean isPinned() {
        return hotKey.isPresent() && (hotKey.explainsTrouble() || !(failing || heldBack));
    }

    /** Takes a round's surplus, unless the report may be in part from before its last move. */
    void observe(double seen, double chance) {
        if (blindRounds > 0) {
            return;
        }
        surplus.observe(seen, chance);
        boolean keyLeft = surplusAtMove > POPULAR && surplus.mean() < Math.min(surplusAtMove - POPULAR, allowance);
        if (roundsSinceMove <= TRIAL_ROUNDS && keyLeft) {
            reserve.keep(allowance);
        }
    }

    /** The load that it is taken to have, over that which the law gave it. */
    double level() {
        return (Math.exp(share) + needed()) / Math.exp(due);
    }

    /** The share that would bring it to that level. */
    double wanted(double level) {
        if (isPinned()) {
            // The bound lets it have half as much again as its weight.
            return hotKey.isSpilling() ? due + Math.log(level) - UNDER_BOUND : share;
        }
        double whole = level * Math.exp(due);
        return Math.log(Math.max(LEAST * whole, whole - needed()));
    }

    /** The requests, in equal shares, that the others carry because of its reserve. */
    double shortfall() {
        return Math.max(0, reserve.size() - surplus.mean());
    }

    /** Whether it has a popular key although it has as few keys as it may. */
    boolean isCornered() {
        return allowance >= 0.95 * (1 - LEAST) * Math.exp(due) && surplus.mean() > 0.9 * Math.exp(due);
    }

    /** For when the others suffer from its being short. */
    void lowerReserve() {
        if (shortfall() > 0) {
            reserve.lower(allowance);
        }
    }

    /** Takes what it has less than others at this level for a reserve. */
    void inherit(double level) {
        allowance = level * Math.exp(due) - Math.exp(share);
        if (allowance > POPULAR) {
            reserve.inherit(allowance);
        }
    }

    void dropReserve() {
        reserve.drop();
    }

    /** Goes this fraction of the way to the share that it {@link #wanted}, or less if that would be too long a step. */
    void move(double wanted, double fraction) {
        // Room is made in steps. If giving up reserve has just brought the key back, the room that there was before
        // will do.
        double more = needed() - allowance;
        boolean returned = roundsSinceMove <= TRIAL_ROUNDS && !Double.isNaN(allowanceBeforeTrial);
        double most = returned ? allowanceBeforeTrial + Reserve.STEP - allowance : MAX_STEP * Math.exp(due);
        double putOff = isPinned() ? 0 : Math.max(0, more - most);
        allowanceBeforeTrial = more < 0 && shortfall() > 0 ? allowance : Double.NaN;
        allowance += fraction * (more - putOff);
        double target = Math.log(Math.exp(wanted) + putOff);
        double step = fraction * (target - share);
        share = Double.isNaN(share) ? target : share + step;
        surplusAtMove = surplus.mean();
        roundsSinceMove = 0;
        if (!(Math.abs(step) < LONG_STEP)) {
            blindRounds = 2;
            surplus.restart();
        }
    }

    /** Its cache has yet to fill, and until then each request costs more than it will. */
    void startCold() {
        coldRounds = COLD_ROUNDS;
    }

    boolean isCold() {
        return coldRounds > 0;
    }

    /** The surplus that it should make room for. Until a report shows the effect of its last move, that stays as it is. */
    private double needed() {
        return Math.min(
                surplus.isStale() ? allowance : Math.max(surplus.mean(), reserve.size()), (1 - LEAST) * Math.exp(due));
    }
}
