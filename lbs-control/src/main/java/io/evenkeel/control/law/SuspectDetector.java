package io.evenkeel.control.law;

import static com.google.common.primitives.Doubles.constrainToRange;

import io.evenkeel.api.Suspicion;
import io.evenkeel.control.checkpoint.SuspectDetectorState;
import io.evenkeel.control.signals.Signal;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether an endpoint is a suspect, and what it gets meanwhile.
 *
 * <p>One whose load asks for clearly more than its {@link Ceiling} allows is held to the share that it had. If it also does
 * next to no work, it is <em>shed</em>: it gets half as much again as its load accounts for. That shrinks to a probing share
 * while it does nothing, and grows as soon as it works, so no timer is needed to try it again.
 */
final class SuspectDetector {
    /** The excess over the ceiling, beyond noise, that makes a suspect; and the excess below which it is cleared. */
    private static final double SUSPECT = 0.15;

    private static final double CLEARED = 0.03;

    /** Under a quarter of the load that its share should bring. */
    private static final double NO_WORK = Math.log(0.25);

    private static final double TRIAL = 1.5;
    private static final double PROBING_SHARE = 0.05;

    private static final double CROWDED = 0.75;

    /** Gentle enough not to swing when half of a pool is shed. */
    private static final double GIVE_BACK = 2;

    /** How closely a suspect's work must be known before its share follows it. */
    private static final double WORK_NOISE = 0.3;

    private @Nullable Suspicion suspicion;
    private double heldShare;

    /** What its load has of late accounted for, over its share. With few requests, one round's is mostly nothing. */
    private double work = 1;

    /** A restart is no cure, so a suspect's successor is one too, until its own load clears it. */
    SuspectDetector(Learned predecessor) {
        heldShare = predecessor.heldShare();
        if (heldShare > 0) {
            suspicion = Double.isNaN(predecessor.shedTo()) ? Suspicion.LOAD_FELL : Suspicion.NO_WORK;
            work = isShed() ? Math.exp(NO_WORK) : 1;
        }
    }

    SuspectDetector(SuspectDetectorState state) {
        heldShare = state.getHeldShare();
        work = state.getWork();
        suspicion = state.getSuspicion().isEmpty() ? null : Suspicion.valueOf(state.getSuspicion());
    }

    /** Call once the ceiling has observed the estimate. */
    void judge(WeightEstimate estimate, Ceiling ceiling, PoolTarget pool) {
        double excess = ceiling.excess(estimate, pool);
        double weight = estimate.weight();
        if (estimate.signal().isInTrouble() || (excess < CLEARED && !isShed())) {
            // Failures or a queue are a known reason, and the controller acts on them.
            suspicion = null;
        } else if (suspicion == null
                && ceiling.proof.isReached()
                && excess > SUSPECT + 2 * estimate.noise() + ceiling.recentRise(estimate.signal())) {
            // It gives back the margin that it took on the way here. A new owner may find it shed already.
            double before = constrainToRange(
                    ceiling.proof.weightSoFar(0), weight - Ceiling.MARGIN, Math.max(weight, pool.equal()));
            heldShare = Math.exp(before - pool.equal());
            work = 1;
            boolean raised = !ceiling.proof.isSettled() && weight > pool.equal() + Ceiling.MARGIN;
            suspicion = raised ? Suspicion.UNRESPONSIVE : Suspicion.LOAD_FELL;
        }
    }

    void clear() {
        suspicion = null;
    }

    /** The most that a suspect may have, before slow start adds to it. */
    double mostShare(Ceiling ceiling, PoolTarget pool) {
        return (ceiling.mayBeOrdinary(pool) ? Math.max(1, heldShare) : heldShare) / pool.extra();
    }

    /**
     * Sheds a suspect that does no work, and returns the next share of one that is shed.
     *
     * @param latest the log of the share that would bring its load on a typical machine
     * @param mayShed false to leave one that is not shed yet as it is
     */
    OptionalDouble trialShare(
            double share, double latest, Signal signal, Ceiling ceiling, PoolTarget pool, boolean mayShed) {
        // The smaller its share, the more rounds it takes to see as many requests.
        work += Math.min(1, share * Math.pow(WORK_NOISE / pool.noise(), 2)) * (Math.exp(latest) / share - work);
        double earned = Math.log(work * share);
        double most = mostShare(ceiling, pool);
        double speed = Math.max(1, most);
        if (!isShed() && !(mayShed && earned < NO_WORK + Math.min(0, signal.under() - Math.log(speed)))) {
            return OptionalDouble.empty();
        }
        // One that was never level may be fast, and must not stay shed for a load that would not have shed it.
        double trial = ceiling.proof.isSettled() ? TRIAL * speed : Math.exp(-NO_WORK);
        double target = Math.max(
                Math.exp(earned) * trial, share * leastKept(pool.regime().load()));
        double next =
                Math.max(PROBING_SHARE, constrainToRange(target, share / 2, share * Math.exp(Controller.MAX_STEP)));
        suspicion = next < most ? Suspicion.NO_WORK : Suspicion.LOAD_FELL;
        // What it gained before it was ever level was no proof of speed.
        heldShare = ceiling.proof.isSettled() ? heldShare : Math.min(1, heldShare);
        return OptionalDouble.of(Math.min(next, most));
    }

    /** The others must have room for what is shed. As they fill up, shedding slows, and once they are full it reverses. */
    private static double leastKept(double load) {
        return load > CROWDED ? Math.exp(GIVE_BACK * (load - LoadRegime.SATURATED)) : 0;
    }

    @Nullable
    Suspicion suspicion() {
        return suspicion;
    }

    boolean isSuspect() {
        return suspicion != null;
    }

    boolean isShed() {
        return suspicion == Suspicion.NO_WORK;
    }

    /** 0 unless it is a suspect. */
    double heldShare() {
        return isSuspect() ? heldShare : 0;
    }

    SuspectDetectorState snapshot() {
        return SuspectDetectorState.newBuilder()
                .setSuspicion(suspicion == null ? "" : suspicion.name())
                .setHeldShare(heldShare)
                .setWork(work)
                .build();
    }
}
