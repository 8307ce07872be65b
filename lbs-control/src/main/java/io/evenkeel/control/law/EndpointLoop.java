package io.evenkeel.control.law;

import static com.google.common.primitives.Doubles.constrainToRange;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.api.Suspicion;
import io.evenkeel.control.checkpoint.EndpointLoopState;
import io.evenkeel.control.law.HostMemory.Learned;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.signals.Signal;
import io.evenkeel.control.signals.Signal.Freshness;
import io.evenkeel.control.signals.Signal.Health;
import io.evenkeel.control.statistics.Weights;
import org.jspecify.annotations.Nullable;

/**
 * One endpoint's weight: its {@link Controller}, and the bounds on it.
 *
 * <p>A weight here is a logarithm, on a scale that stays put as others come and go, so that what was learned can be compared
 * with it later. A <em>share</em> is a weight over its pool's mean, and no logarithm.
 */
final class EndpointLoop {
    /** Queues grow faster than traffic, so an error that comes from requests in flight overstates the remedy. */
    private static final double QUEUE_DISCOUNT = 0.7;

    /** Reports trail a ramp, so on an unknown machine slow start aims this far short of the pool's load. */
    private static final double RAMP_LEAD = 0.08;

    private static final int TRAILING_REPORTS = 4;

    /** Further below its pool's load than the trailing of reports can explain. */
    private static final double TOO_LIGHT = 0.35;

    /** With no word of failures, one that has always failed cheaply cannot be told from a fast one. */
    private static final double MOST_WITHOUT_FAILURE_FIGURES = 2;

    /** A suspect with under a quarter of its pool's load does no work to speak of. */
    private static final double NO_WORK = Math.log(0.25);

    /** It is then given this many times the traffic that its load accounts for, so it shrinks unless it works. */
    private static final double TRIAL = 1.5;

    private static final double PROBING_SHARE = 0.05;

    /** This far from level, a weight is on its way somewhere, or its load is not following it. */
    private static final double FAR = 0.3;

    private static final double NEAR = 0.1;

    /** Upkeep does not make an endpoint this many times as busy as its pool. */
    private static final double GROSS = Math.log(5);

    final Member member;
    private final Controller controller = new Controller();
    private final Gain gain;
    private final OutlierFilter filter;
    private final Upkeep upkeep;
    private final Ceiling ceiling;

    private double weight;

    /** Its weight when it was last level and well. */
    private double usual;

    /** For how many more reports its load may be trailing the end of slow start. */
    private int trailing;

    // Of the present round.
    private Signal signal = Signal.NONE;
    private double warmth = 1;
    private double change;
    private double leastShare;
    private double mostShare;
    private Bound bound = Bound.NONE;

    EndpointLoop(Member member, double weight, Ceiling ceiling, Upkeep upkeep) {
        this.member = member;
        this.weight = weight;
        this.upkeep = upkeep;
        usual = weight;
        this.ceiling = ceiling;
        gain = new Gain();
        filter = new OutlierFilter();
        if (member.inherited() != null) {
            gain.inherit();
            filter.inherit();
        }
    }

    EndpointLoop(Member member, EndpointLoopState state) {
        this.member = member;
        weight = state.getLogWeight();
        usual = state.getUsual();
        upkeep = new Upkeep(state.getUpkeep());
        ceiling = new Ceiling(state.getCeiling());
        gain = new Gain(state.getGain());
        filter = new OutlierFilter(state.getFilter());
    }

    void beginRound(Signal next, double nextWarmth) {
        signal = next;
        warmth = nextWarmth;
    }

    /** The load that it would have at the peak, were its present weight in force. */
    double expectedLoad(Regime regime) {
        return Math.max(signal.busy() - upkeep.explained(regime), signal.queue()) + signal.penalty() + notYetInForce();
    }

    /** How fit it is to set the standard for the others: 0 at best. */
    int unfitness() {
        if (warmth < 1 || ceiling.suspicion() != null) {
            return 3;
        }
        if (!isWarm() || signal.isInTrouble()) {
            return 2;
        }
        return (bound == Bound.NONE || bound == Bound.STEP) && signal.freshness() != Freshness.STUCK ? 0 : 1;
    }

    /** Moves the weight, and sets the least and the most share that it may end the round with. */
    void step(PoolLoop.Standard pool, boolean mayShed) {
        double share = Math.exp(weight - pool.equal());
        if (!signal.isMeasured()) {
            leastShare = mostShare = share;
            return;
        }
        if (signal.isFresh()) {
            ceiling.count(signal);
            trailing = warmth < 1 ? TRAILING_REPORTS : Math.max(0, trailing - 1);
            bound = Bound.NONE;
            change = pool.regime().holding() ? hold(pool) : warmth < 1 ? warmUp(pool) : level(pool);
            if (signal.freshness() == Freshness.STUCK) {
                // A saturated CPU reads the same every time, and must be relieved. A rate of requests never does.
                limitChange(signal.requests() > 0 ? 0 : change, 0, Bound.STUCK);
            }
            limitChange(-Controller.MAX_STEP, Controller.MAX_STEP, Bound.STEP);
        }
        leastShare =
                signal.health() == Health.BETTER ? Math.min(1, share * Math.exp(Controller.MAX_STEP)) : Weights.MIN;
        mostShare = ceiling.suspicion() != null
                ? ceiling.mostShare(pool.equal()) / pool.extra()
                : signal.health() == Health.UNKNOWN ? MOST_WITHOUT_FAILURE_FIGURES : Weights.MAX;
        if (ceiling.suspicion() != null) {
            shedIfIdle(pool, share, mayShed);
        }
        weight += signal.isFresh() ? change : 0;
    }

    /** Takes the share that the bounds of its whole pool have left it. */
    void settle(double share, double equal) {
        weight = equal + Math.log(share);
        if (signal.isMeasured() && share <= leastShare) {
            bound = ceiling.suspicion() != null
                    ? Bound.SUSPECT
                    : leastShare > Weights.MIN ? Bound.HEALTHIER : Bound.FLOOR;
        } else if (signal.isMeasured() && share >= mostShare) {
            bound = ceiling.suspicion() != null
                    ? Bound.SUSPECT
                    : mostShare < Weights.MAX ? Bound.NO_FAILURE_FIGURES : Bound.MAXIMUM;
        }
    }

    Signal signal() {
        return signal;
    }

    double weight() {
        return weight;
    }

    double warmth() {
        return warmth;
    }

    double leastShare() {
        return leastShare;
    }

    double mostShare() {
        return mostShare;
    }

    /** NaN until it has been level. */
    double proven() {
        return ceiling.proven();
    }

    boolean isWarm() {
        return member.ramp() >= 1;
    }

    boolean isShed() {
        return ceiling.suspicion() == Suspicion.NO_WORK;
    }

    @Nullable
    Suspicion suspicion() {
        boolean pinned = bound == Bound.FLOOR || bound == Bound.STUCK;
        if (ceiling.suspicion() == null && pinned && Math.abs(ceiling.implied() - weight) > FAR) {
            return Suspicion.UNRESPONSIVE;
        }
        // One that follows a suspect is held as it was, and not named until it has been judged itself.
        return isWarm() && ceiling.isReached() ? ceiling.suspicion() : null;
    }

    Pid.Account account() {
        return new Pid.Account(controller.lastStep(filter.noise(), change), bound, suspicion());
    }

    /** An operator's drain is the way to have what a machine has proven measured anew. */
    Learned learned() {
        boolean kept = !member.isDrained();
        return new Learned(
                member.address(),
                member.host(),
                usual,
                kept ? proven() : Double.NaN,
                kept ? ceiling.heldShare() : 0,
                upkeep.snapshot());
    }

    EndpointLoopState snapshot() {
        return EndpointLoopState.newBuilder()
                .setLogWeight(weight)
                .setUsual(usual)
                .setUpkeep(upkeep.snapshot())
                .setCeiling(ceiling.snapshot())
                .setGain(gain.snapshot())
                .setFilter(filter.snapshot())
                .build();
    }

    private double level(PoolLoop.Standard pool) {
        Regime regime = pool.regime();
        double discount = signal.queue() > signal.busy() || Double.isNaN(regime.load()) ? QUEUE_DISCOUNT : 1;
        if (signal.freshness() == Freshness.RESENT) {
            change = controller.step(error(pool), discount * gain.forResent(filter.noise()));
        } else {
            learnUpkeep(pool);
            double error = filter.pass(error(pool), signal.under(), pool.noise());
            double bounded = constrainToRange(error, -Controller.MAX_ERROR, Controller.MAX_ERROR);
            change = controller.step(error, discount * gain.next(bounded, filter.noise(), signal.requests()));
            if (isWarm()) {
                ceiling.judge(signal, weight, error, pool.equal(), filter.noise(), gain.uncertainty(), regime);
            }
            if (regime.proving()
                    && ceiling.suspicion() == null
                    && Math.abs(ceiling.implied() - weight) < NEAR + filter.noise()) {
                usual = weight;
            }
        }
        if (trailing > 0) {
            limitChange(Double.NEGATIVE_INFINITY, Math.max(0, usual - weight), Bound.SLOW_START);
        }
        return limitChange(Double.NEGATIVE_INFINITY, ceiling.room(weight, pool.equal(), filter.noise()), Bound.CEILING);
    }

    /**
     * A cold server's load says little of its speed. It sheds a clear excess at once, and is given that back as it warms. Its
     * first reports may still show the traffic of the process before it, or none.
     */
    private double warmUp(PoolLoop.Standard pool) {
        if (!ceiling.isReached() && !signal.isInTrouble()) {
            bound = Bound.SLOW_START;
            return 0;
        }
        double error = error(pool);
        change = controller.step(error, gain.whileWarming(pool.noise()));
        double excess = error + (Double.isNaN(proven()) ? Math.min(RAMP_LEAD, -Math.log(warmth)) : 0);
        double room = Math.min(Math.max(0, usual - weight), excess > 0 && excess < 2 * pool.noise() ? 0 : -excess);
        if (error < -TOO_LIGHT - 2 * pool.noise()) {
            // It may be sick, which is not judged until it is warm. Till then it gets no more than an equal share.
            room = Math.min(room, pool.equal() - weight - Math.log(warmth * pool.extra()));
        }
        return limitChange(Double.NEGATIVE_INFINITY, room, Bound.SLOW_START);
    }

    /** Load is no guide, so the weight keeps to its usual one, less what the endpoint's trouble calls for. */
    private double hold(PoolLoop.Standard pool) {
        learnUpkeep(pool);
        boolean busy = Double.isNaN(proven()) && pool.regime().load() * Math.exp(signal.busy()) > Demand.NEVER_LIGHT;
        double overload = busy ? signal.busy() - GROSS : 0;
        double error = weight - usual + signal.penalty() + Math.max(0, Math.max(overload, signal.queue()));
        change = Math.abs(error) < 1e-4 ? 0 : controller.step(filter.pass(error, 0, pool.noise()), Gain.MAX);
        return change;
    }

    private void learnUpkeep(PoolLoop.Standard pool) {
        // Where it does no harm, a new endpoint's error is first taken for its speed, which it mostly is.
        boolean isNew = Double.isNaN(proven());
        if (isWarm()
                && ceiling.suspicion() == null
                && !signal.isInTrouble()
                && !(isNew && pool.regime().trust() == Regime.Trust.FULL)) {
            double doubt = isNew && !pool.regime().holding() ? gain.uncertainty() : 0;
            upkeep.learn(error(pool), Math.max(pool.noise(), filter.noise()), doubt, pool.regime());
        }
    }

    /** A suspect that does no work gets only what would show that it does again, unless the others have no room. */
    private void shedIfIdle(PoolLoop.Standard pool, double share, boolean mayShed) {
        double held = mostShare;
        // The log of the share that its load accounts for, were it as fast as it should be.
        double earned = signal.under() + error(pool) + pool.typical() - weight + Math.log(Math.max(1, held));
        if (!isShed()
                && mayShed
                && isWarm()
                && ceiling.isReached()
                && earned < NO_WORK + Math.min(signal.under(), Math.log(Math.max(1, held)))) {
            ceiling.setWorking(false);
        }
        if (isShed()) {
            double target = TRIAL * (pool.regime().saturated() ? share : Math.exp(earned));
            double next =
                    Math.max(PROBING_SHARE, constrainToRange(target, share / 2, share * Math.exp(Controller.MAX_STEP)));
            leastShare = mostShare = signal.isFresh() ? Math.min(next, held) : share;
            change = Math.log(mostShare / share);
            ceiling.setWorking(mostShare >= held);
        }
    }

    private double error(PoolLoop.Standard pool) {
        return expectedLoad(pool.regime()) - pool.setPoint();
    }

    private double notYetInForce() {
        return weight + (warmth < 1 ? Math.log(warmth) : 0) - signal.under();
    }

    @CanIgnoreReturnValue
    private double limitChange(double least, double most, Bound reason) {
        if (change < least || change > most) {
            change = Math.min(most, Math.max(least, change));
            bound = reason;
        }
        return change;
    }
}
