package io.evenkeel.control.law;

import io.evenkeel.control.checkpoint.CeilingState;
import io.evenkeel.control.signals.Signal;
import io.evenkeel.control.statistics.Weights;

/**
 * Keeps an endpoint from gaining traffic by being sick. A server that stalls or fails its requests has a low load, just as
 * a fast one has, and a controller would feed it. Taking traffic away is safe on thin evidence, and giving it is not.
 *
 * <p>Machines do not get faster, so a weight may rise little above its {@link ProvenWeight}. There are two exceptions. An equal
 * share is allowed, since round robin would give that. And other figures can <em>vouch</em> for a fall in load: the endpoint
 * reports no failures, and its requests in flight fell too.
 */
final class Ceiling {
    static final double MARGIN = 0.07;

    /** The margin is for small changes. One that asks for this much is about to be a suspect, and gets none. */
    private static final double FAR_BEYOND = 0.17;

    private static final double VOUCHED_MARGIN = Math.log(2.5);

    /** Past its proof a weight goes slowly, so that its load keeps up. */
    private static final double VOUCHED_STEP = 0.04;

    /** The most that requests in flight may have risen against load, beyond noise, and still vouch for it. */
    private static final double VOUCHED_QUEUEING = 0.15;

    /** A noisy neighbour's leaving does not make a machine twice as fast as its pool, and nothing makes it 16 times. */
    private static final double ORDINARY = Math.log(2);

    private static final double IMPLAUSIBLE = Math.log(Weights.MAX);

    // The newest figure's part in a running mean.
    private static final double QUICK = 0.4;
    private static final double MEDIUM = 0.2;
    private static final double SLOW = 0.05;

    final ProvenWeight proof;

    /** The weight at which its recent load would be level; NaN while it is in trouble. */
    private double implied = Double.NaN;

    /** The weights that its last few reports were measured under. */
    private double pastUnder = Double.NaN;

    /** Its {@link Signal#queueing} of late, and in ordinary times. */
    private double queueing = Double.NaN;

    private double usualQueueing = Double.NaN;

    /** {@code proven} is what its predecessor proved, or NaN. */
    Ceiling(double proven) {
        proof = new ProvenWeight(proven);
    }

    Ceiling(CeilingState state) {
        proof = new ProvenWeight(state.getProof());
        implied = state.getImplied();
        pastUnder = state.getPastUnder();
        queueing = state.getQueueing();
        usualQueueing = state.getUsualQueueing();
    }

    /** Counts every report, even in slow start or while weights hold. */
    void count(Signal signal) {
        pastUnder = smooth(pastUnder, signal.under(), MEDIUM);
        proof.count();
    }

    /** Takes a report from a warm endpoint. A suspect's proves nothing. */
    void observe(WeightEstimate estimate, PoolTarget pool, boolean suspect) {
        if (estimate.signal().isInTrouble()) {
            implied = Double.NaN;
            return;
        }
        implied = smooth(implied, estimate.asked(), QUICK);
        queueing = smooth(queueing, estimate.signal().queueing(), QUICK);
        if (!Double.isNaN(queueing) && (implied < proof.weightSoFar(0) + MARGIN || Double.isNaN(usualQueueing))) {
            usualQueueing = smooth(usualQueueing, queueing, SLOW);
        }
        if (!suspect) {
            proof.learn(estimate, implied, pool);
        }
    }

    /** How far a weight may rise in this round. */
    double room(double weight, double noise, PoolTarget pool) {
        double vouched = isVouched(noise) ? Math.min(VOUCHED_STEP, limit(VOUCHED_MARGIN, noise, pool) - weight) : 0;
        double limit = limit(MARGIN, noise, pool);
        if (implied > proof.weightSoFar(noise) + FAR_BEYOND) {
            limit = proof.isSettled() ? limit(0, noise, pool) : Math.min(limit, pool.equal());
        }
        return Math.max(0, Math.max(vouched, limit - weight));
    }

    /** How much more its load asks for than it has or may have; NaN while it is in trouble. */
    double excess(WeightEstimate estimate, PoolTarget pool) {
        double limit = limit(isVouched(estimate.noise()) ? VOUCHED_MARGIN : MARGIN, estimate.noise(), pool);
        return implied - Math.max(estimate.weight(), limit);
    }

    /** How far its weight has just risen. Where clients are slow, its load may trail by as much. */
    double recentRise(Signal signal) {
        return Math.max(0, signal.under() - pastUnder);
    }

    /** How far from level its recent load is; NaN while it is in trouble, or before it is warm. */
    double distanceFromLevel(double weight) {
        return Math.abs(implied - weight);
    }

    /** Whether it could be a slow machine that has become like the rest. */
    boolean mayBeOrdinary(PoolTarget pool) {
        return !(implied > pool.equal() + ORDINARY || queueing - usualQueueing > ORDINARY);
    }

    CeilingState snapshot() {
        return CeilingState.newBuilder()
                .setProof(proof.snapshot())
                .setImplied(implied)
                .setPastUnder(pastUnder)
                .setQueueing(queueing)
                .setUsualQueueing(usualQueueing)
                .build();
    }

    private double limit(double margin, double noise, PoolTarget pool) {
        if (!proof.isSettled() && implied > pool.equal() + IMPLAUSIBLE) {
            return pool.equal();
        }
        double own = proof.weightSoFar(noise) + margin;
        return mayBeOrdinary(pool) ? Math.max(pool.equal(), own) : own;
    }

    private boolean isVouched(double noise) {
        return queueing - usualQueueing < VOUCHED_QUEUEING + 2 * noise;
    }

    private static double smooth(double mean, double next, double rate) {
        return Double.isNaN(mean) ? next : mean + rate * (next - mean);
    }
}
