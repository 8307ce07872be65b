package io.evenkeel.control.law;

import io.evenkeel.api.Suspicion;
import io.evenkeel.control.checkpoint.EndpointLoopState;
import io.evenkeel.control.law.ReferenceGroup.Grade;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.signals.Signal;
import io.evenkeel.control.signals.Signal.Freshness;
import io.evenkeel.control.signals.Signal.Health;
import io.evenkeel.control.statistics.Sample;
import io.evenkeel.control.statistics.Weights;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One endpoint's weight. Each report takes one of three steps: {@link #level}, {@link #warmUp} or {@link #hold}. */
final class EndpointLoop {
    /** Queues grow faster than traffic, so an error that comes from requests in flight overstates the remedy. */
    private static final double QUEUE_DISCOUNT = 0.7;

    /** With no word of failures, one that has always failed cheaply cannot be told from a fast one. */
    private static final double MOST_WITHOUT_FAILURE_FIGURES = 2;

    /** A probe can be wrong by chance, and load that does not follow would then drive a weight without end. */
    private static final double MOST_ON_A_PROBE = 1.25;

    // Distances from level: near enough to be its usual weight, and too far for one whose weight cannot move.
    private static final double NEAR = 0.1;
    private static final double FAR = 0.3;

    /** Upkeep does not make an endpoint five times as busy as its pool. */
    private static final double GROSS = Math.log(5);

    final Member member;
    private final Controller controller = new Controller();
    private final Gain gain;
    private final OutlierFilter filter;
    private final Upkeep upkeep;
    private final Ceiling ceiling;
    private final SuspectDetector screening;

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
    private Bound mostShareReason = Bound.MAXIMUM;
    private Bound bound = Bound.NONE;

    EndpointLoop(Member member, Learned start) {
        this.member = member;
        usual = start.usual();
        weight = Double.isNaN(start.shedTo()) ? usual : start.shedTo();
        upkeep = start.upkeep().copy();
        ceiling = new Ceiling(start.proven());
        screening = new SuspectDetector(start);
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
        screening = new SuspectDetector(state.getScreening());
        gain = new Gain(state.getGain());
        filter = new OutlierFilter(state.getFilter());
    }

    /** The weight that would be an equal share among these. */
    static double meanWeight(List<EndpointLoop> endpoints) {
        return Math.log(
                Sample.of(endpoints, endpoint -> Math.exp(endpoint.weight)).mean());
    }

    void beginRound(Signal next, double nextWarmth) {
        signal = next;
        warmth = nextWarmth;
    }

    /** The load that it would have at the peak, were its present weight in force. */
    double expectedLoad(LoadRegime regime) {
        double load = Math.max(signal.busy() - upkeep.explained(regime), signal.queue()) + signal.penalty();
        return load + weight + (warmth < 1 ? Math.log(warmth) : 0) - signal.under();
    }

    /** Moves the weight, and sets the least and the most share that it may end the round with. */
    void step(PoolTarget pool, boolean mayShed) {
        double share = Math.exp(weight - pool.equal());
        if (!signal.isMeasured() || (screening.isShed() && !signal.isFresh())) {
            leastShare = mostShare = share;
            return;
        }
        if (signal.isFresh()) {
            decideChange(pool);
        }
        leastShare =
                signal.health() == Health.BETTER ? Math.min(1, share * Math.exp(Controller.MAX_STEP)) : Weights.MIN;
        if (pool.regime().trust() == LoadRegime.Trust.IF_PROBE_HOLDS && !ceiling.proof.isSettled()) {
            limitShare(Math.max(MOST_ON_A_PROBE, share), Bound.LIGHT_LOAD);
        } else if (signal.health() == Health.UNKNOWN) {
            limitShare(MOST_WITHOUT_FAILURE_FIGURES, Bound.NO_FAILURE_FIGURES);
        } else {
            limitShare(Weights.MAX, Bound.MAXIMUM);
        }
        if (screening.isSuspect()) {
            restrainSuspect(share, pool, mayShed);
        }
        weight += signal.isFresh() ? change : 0;
    }

    /** Takes the share that the bounds of its whole pool have left it. */
    void endRound(double share, double equal) {
        weight = equal + Math.log(share);
        if (!signal.isMeasured() || (share > leastShare && share < mostShare)) {
            return;
        }
        if (screening.isSuspect()) {
            bound = Bound.SUSPECT;
        } else if (share <= leastShare) {
            bound = leastShare > Weights.MIN ? Bound.HEALTHIER : Bound.FLOOR;
        } else {
            bound = mostShareReason;
        }
    }

    Grade grade() {
        if (warmth < 1 || screening.isSuspect()) {
            return Grade.HELD_BACK;
        }
        if (!isWarm() || signal.isInTrouble()) {
            return Grade.UNSOUND;
        }
        boolean free = (bound == Bound.NONE || bound == Bound.STEP) && signal.freshness() != Freshness.STUCK;
        return free ? Grade.FREE : Grade.BOUNDED;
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
        return ceiling.proof.settledWeight();
    }

    boolean isWarm() {
        return member.ramp() >= 1;
    }

    boolean isShed() {
        return screening.isShed();
    }

    /** One that follows a suspect is held as that was. Unless that did no work, it is not named until it has been judged. */
    @Nullable
    Suspicion suspicion() {
        if (screening.isSuspect()) {
            return isJudged() || isShed() ? screening.suspicion() : null;
        }
        boolean pinned = bound == Bound.FLOOR || bound == Bound.STUCK;
        return pinned && ceiling.distanceFromLevel(weight) > FAR ? Suspicion.UNRESPONSIVE : null;
    }

    Pid.Decision decision() {
        // The controller does not set a suspect's weight, so its terms would only mislead.
        return new Pid.Decision(
                screening.isSuspect() ? null : controller.lastStep(filter.noise(), change), bound, suspicion());
    }

    Learned learned() {
        return new Learned(
                member.address(),
                member.host(),
                usual,
                proven(),
                screening.heldShare(),
                isShed() ? weight : Double.NaN,
                member.isDrained() ? member.process() : "",
                upkeep);
    }

    EndpointLoopState snapshot() {
        return EndpointLoopState.newBuilder()
                .setLogWeight(weight)
                .setUsual(usual)
                .setUpkeep(upkeep.snapshot())
                .setCeiling(ceiling.snapshot())
                .setScreening(screening.snapshot())
                .setGain(gain.snapshot())
                .setFilter(filter.snapshot())
                .build();
    }

    private void decideChange(PoolTarget pool) {
        ceiling.count(signal);
        trailing = warmth < 1 ? WarmUp.TRAILING_REPORTS : Math.max(0, trailing - 1);
        bound = Bound.NONE;
        if (pool.regime().holding()) {
            hold(pool);
        } else if (warmth < 1) {
            warmUp(pool);
        } else {
            level(pool);
        }
        if (signal.freshness() == Freshness.STUCK) {
            // A saturated CPU reads the same every time, and must be relieved. A rate of requests never does.
            limitChange(signal.requests() > 0 ? 0 : Double.NEGATIVE_INFINITY, 0, Bound.STUCK);
        }
        limitChange(-Controller.MAX_STEP, Controller.MAX_STEP, Bound.STEP);
    }

    private void level(PoolTarget pool) {
        boolean byQueue =
                signal.queue() > signal.busy() || Double.isNaN(pool.regime().load());
        double discount = byQueue ? QUEUE_DISCOUNT : 1;
        if (signal.freshness() == Freshness.RESENT) {
            change = controller.step(error(pool), discount * gain.forResent(filter.noise()));
        } else {
            learnUpkeep(pool);
            double error = filter.pass(error(pool), signal.under(), pool.noise());
            change = controller.step(error, discount * gain.next(error, filter.noise(), signal.requests()));
            if (isWarm()) {
                judge(new WeightEstimate(signal, weight, error, filter.noise(), gain.uncertainty()), pool);
            }
        }
        if (trailing > 0) {
            limitRise(Math.max(0, usual - weight), Bound.SLOW_START);
        }
        limitRise(ceiling.room(weight, filter.noise(), pool), Bound.CEILING);
    }

    /** Its first reports may still show the traffic of the process before it, or none. */
    private void warmUp(PoolTarget pool) {
        if (!ceiling.proof.isReached() && signal.health() != Health.FAILING) {
            change = 0;
            bound = Bound.SLOW_START;
            return;
        }
        change = controller.step(error(pool), gain.whileWarming(pool.noise()));
        limitRise(WarmUp.room(weight, usual, error(pool), warmth, ceiling.proof.isSettled(), pool), Bound.SLOW_START);
    }

    /** Load is no guide, so the weight keeps to its usual one, less what the endpoint's trouble calls for. */
    private void hold(PoolTarget pool) {
        learnUpkeep(pool);
        if (!ceiling.proof.isSettled()) {
            // With nothing proven to judge it by, what made it a suspect may have been upkeep.
            screening.clear();
        }
        boolean overloaded =
                !ceiling.proof.isSettled() && pool.regime().load() * Math.exp(signal.busy()) > Demand.NEVER_LIGHT;
        double trouble =
                signal.penalty() + Math.max(0, Math.max(signal.queue(), overloaded ? signal.busy() - GROSS : 0));
        double error = weight - usual + trouble;
        change = Math.abs(error) < 1e-4 ? 0 : controller.step(filter.pass(error, 0, pool.noise()), Gain.MAX);
    }

    private void judge(WeightEstimate estimate, PoolTarget pool) {
        ceiling.observe(estimate, pool, screening.isSuspect());
        screening.judge(estimate, ceiling, pool);
        if (pool.regime().proving()
                && !signal.cold()
                && !screening.isSuspect()
                && ceiling.distanceFromLevel(weight) < NEAR + estimate.noise()) {
            usual = weight;
        }
    }

    private void restrainSuspect(double share, PoolTarget pool, boolean mayShed) {
        mostShare = screening.mostShare(ceiling, pool);
        leastShare = Math.min(leastShare, mostShare);
        if (signal.isFresh() && (isJudged() || (isShed() && ceiling.proof.isReached()))) {
            // Slow start comes on top of the share, so it is taken out of the load.
            double earned = signal.under() + error(pool) + pool.typical() - weight - 2 * Math.log(warmth);
            screening.trialShare(share, earned, signal, ceiling, pool, mayShed).ifPresent(next -> {
                leastShare = mostShare = next;
                change = Math.log(next / share);
            });
        }
    }

    private void learnUpkeep(PoolTarget pool) {
        boolean isNew = !ceiling.proof.isSettled();
        // Where it does no harm, a new endpoint's error is first taken for its speed, which it mostly is.
        if (isWarm()
                && !screening.isSuspect()
                && !signal.isInTrouble()
                && !(isNew && pool.regime().trust() == LoadRegime.Trust.FULL)) {
            double doubt = isNew && !pool.regime().holding() ? gain.uncertainty() : 0;
            upkeep.learn(error(pool), Math.max(pool.noise(), filter.noise()), doubt, pool.regime());
        }
    }

    private boolean isJudged() {
        return isWarm() && ceiling.proof.isReached();
    }

    private double error(PoolTarget pool) {
        return expectedLoad(pool.regime()) - pool.setPoint();
    }

    private void limitShare(double most, Bound reason) {
        mostShare = most;
        mostShareReason = reason;
    }

    private void limitRise(double most, Bound reason) {
        limitChange(Double.NEGATIVE_INFINITY, most, reason);
    }

    private void limitChange(double least, double most, Bound reason) {
        if (change < least || change > most) {
            change = Math.min(most, Math.max(least, change));
            bound = reason;
        }
    }
}
