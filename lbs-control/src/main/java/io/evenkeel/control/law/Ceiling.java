package io.evenkeel.control.law;

import static com.google.common.primitives.Doubles.constrainToRange;

import io.evenkeel.api.Suspicion;
import io.evenkeel.control.checkpoint.CeilingState;
import io.evenkeel.control.signals.Signal;
import io.evenkeel.control.statistics.Weights;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one endpoint from gaining traffic by being sick. A server that stalls or fails its requests has a low load, just
 * as a fast one has, and a controller would feed it. Taking traffic away is safe on thin evidence, and giving it is not.
 *
 * <p>Machines do not get faster. So once an endpoint has been level, that weight is <em>proven</em>, and it may rise little
 * above it. Until then, what it has shown so far is the limit, with room for the load's following its weight less than one
 * for one. An equal share is allowed too, since round robin would give that. An endpoint whose load asks for clearly
 * more is a suspect.
 *
 * <p>Weights here are logarithms, on the scale of {@link EndpointLoop}.
 */
final class Ceiling {
    private static final double MARGIN = 0.07;

    /** The margin of one that reports no failures, and whose requests in flight fell as its load did. */
    private static final double VOUCHED_MARGIN = Math.log(2.5);

    private static final double VOUCHED_STEP = 0.04;
    private static final double VOUCHED_QUEUEING = 0.15;

    /** How far beyond the ceiling its load must ask to make it a suspect, and to keep it one. */
    private static final double SUSPECT = 0.1;

    private static final double CLEARED = 0.03;

    /** The part of a rise in weight that its load may fail to follow, as upkeep and subsets make it. */
    private static final double BLUNTED = 0.35;

    /** Through its first reports a server may still be warming up, and cost up to twice what it will. */
    private static final int YOUNG = 12;

    private static final double WARM_UP = Math.log(2);

    private static final double FIRST_NOISE = 0.08;
    private static final double ORDINARY = Math.log(2);

    /** Clients take a few rounds to find a new server. */
    private static final int UNREACHED = 4;

    /** No machine is this many times as fast as its pool. */
    private static final double IMPLAUSIBLE = Math.log(Weights.MAX);

    private static final double SETTLED = 0.03;
    private static final double LAG = 0.2;
    private static final double QUICK = 0.4;
    private static final double SLOW = 0.05;

    private double proven;
    private boolean settled;
    private int reports;

    /** The pool's load when it was level; NaN if that is not known. */
    private double provenAtLoad = Double.NaN;

    /** The weight that its last report was measured under, and the mean of the last few. */
    private double lastUnder;

    private double pastUnder = Double.NaN;

    /** The weight at which its recent load would be level. */
    private double implied = Double.NaN;

    /** The log of its requests in flight for each unit of load: of late, and in ordinary times. */
    private double queueing = Double.NaN;

    private double usualQueueing = Double.NaN;
    private @Nullable Suspicion suspicion;

    /** While it is a suspect: the share that it had. */
    private double heldShare;

    /**
     * Starts from what a predecessor showed.
     *
     * @param proven by its predecessor; NaN if nothing is
     * @param heldShare above 0 if that was a suspect
     */
    Ceiling(double proven, double heldShare) {
        settled = !Double.isNaN(proven);
        this.proven = settled ? proven : Double.POSITIVE_INFINITY;
        this.heldShare = heldShare;
        suspicion = heldShare > 0 ? Suspicion.LOAD_FELL : null;
    }

    Ceiling(CeilingState state) {
        proven = state.getProven();
        settled = state.getSettled();
        reports = state.getReports();
        lastUnder = state.getLastUnder();
        pastUnder = state.getPastUnder();
        provenAtLoad = state.getProvenAtLoad();
        implied = state.getImplied();
        queueing = state.getQueueing();
        usualQueueing = state.getUsualQueueing();
        suspicion = state.getSuspicion().isEmpty() ? null : Suspicion.valueOf(state.getSuspicion());
        heldShare = state.getHeldShare();
    }

    /** Counts a report, whether or not it is judged. */
    void count(Signal signal) {
        pastUnder = smooth(pastUnder, signal.under(), LAG);
        reports = Math.min(reports + 1, YOUNG);
    }

    /** Whether clients have had time to find it. */
    boolean isReached() {
        return reports > UNREACHED;
    }

    /**
     * Judges a report from a warm endpoint.
     *
     * @param equal the weight that is an equal share
     * @param uncertainty of {@code weight}, as a standard deviation
     */
    void judge(
            Signal signal, double weight, double error, double equal, double noise, double uncertainty, Regime regime) {
        if (signal.isInTrouble()) {
            // Its failures or its queue are a known reason, and the controller acts on them.
            suspicion = null;
            implied = Double.NaN;
            return;
        }
        implied = smooth(implied, weight - error, QUICK);
        queueing = smooth(queueing, signal.queueing(), QUICK);
        if (implied < proven + MARGIN || Double.isNaN(usualQueueing)) {
            usualQueueing = smooth(usualQueueing, queueing, SLOW);
        }
        if (settled && suspicion == null && provenAtLoad < Demand.NEVER_LIGHT && regime.load() > 2 * provenAtLoad) {
            // What it proved at a light load had its upkeep in it.
            settled = false;
            proven += 2 * regime.upkeep() / provenAtLoad;
        }
        if (!settled && suspicion == null && regime.proving() && reports > 1) {
            prove(signal.under(), weight - error + regime.ambiguity(), equal);
            boolean level = uncertainty < SETTLED && Math.abs(implied - weight) < SETTLED;
            if (level && reports == YOUNG && regime.trust() == Regime.Trust.FULL) {
                provenAtLoad = regime.load();
                settled = true;
                proven = weight + uncertainty;
            }
        }
        lastUnder = signal.under();

        double excess = implied - Math.max(weight, limit(equal, noise, isVouched(noise) ? VOUCHED_MARGIN : MARGIN));
        // Where clients are slow, load trails a weight that has just risen.
        double trailing = Math.max(0, signal.under() - pastUnder);
        if (suspicion == null && excess > SUSPECT + 2 * noise + trailing && isReached()) {
            double before = constrainToRange(proven, weight - MARGIN, Math.max(weight, equal));
            heldShare = Math.exp(before - equal);
            suspicion = settled || weight < equal + SUSPECT ? Suspicion.LOAD_FELL : Suspicion.UNRESPONSIVE;
        } else if (suspicion != Suspicion.NO_WORK && excess < CLEARED) {
            suspicion = null;
        }
    }

    /** How far its weight may rise in this round. Past what it has proven it goes slowly, so that its load keeps up. */
    double room(double weight, double equal, double noise) {
        double vouched = isVouched(noise) ? Math.min(VOUCHED_STEP, limit(equal, noise, VOUCHED_MARGIN) - weight) : 0;
        // The margin is for small changes. It is not for one that asks for far more, and is about to be a suspect.
        double margin = settled && implied > proven + MARGIN + SUSPECT ? 0 : MARGIN;
        return Math.max(0, Math.max(vouched, limit(equal, noise, margin) - weight));
    }

    /** The most that it may have while it is a suspect. */
    double mostShare(double equal) {
        return mayBeOrdinary(equal) ? Math.max(1, heldShare) : heldShare;
    }

    /** 0 unless it is a suspect. */
    double heldShare() {
        return suspicion == null ? 0 : heldShare;
    }

    /** For a suspect alone. */
    void setWorking(boolean working) {
        heldShare = settled || working ? heldShare : Math.min(1, heldShare);
        suspicion = working ? Suspicion.LOAD_FELL : Suspicion.NO_WORK;
    }

    @Nullable
    Suspicion suspicion() {
        return suspicion;
    }

    /** NaN until it has been level. */
    double proven() {
        return settled ? proven : Double.NaN;
    }

    /** NaN while it is in trouble, or has not been judged. */
    double implied() {
        return implied;
    }

    CeilingState snapshot() {
        return CeilingState.newBuilder()
                .setProven(proven)
                .setSettled(settled)
                .setReports(reports)
                .setLastUnder(lastUnder)
                .setPastUnder(pastUnder)
                .setProvenAtLoad(provenAtLoad)
                .setImplied(implied)
                .setQueueing(queueing)
                .setUsualQueueing(usualQueueing)
                .setSuspicion(suspicion == null ? "" : suspicion.name())
                .setHeldShare(heldShare)
                .build();
    }

    private double limit(double equal, double noise, double margin) {
        if (!settled && implied > equal + IMPLAUSIBLE) {
            return equal;
        }
        // The least of many reports is low by chance, and the noise is not known at first.
        double own = proven + margin + (settled ? 0 : 3.5 * Math.max(noise, FIRST_NOISE * youth()));
        return mayBeOrdinary(equal) ? Math.max(equal, own) : own;
    }

    private boolean isVouched(double noise) {
        return queueing - usualQueueing < VOUCHED_QUEUEING + 2 * noise;
    }

    /** Before it has been level, it has proven the least that any report has asked for. */
    private void prove(double under, double asked, double equal) {
        double onceWarm = Math.min(asked + WARM_UP * youth(), equal + WARM_UP);
        proven = Math.min(proven + BLUNTED * Math.max(0, under - lastUnder), Math.max(asked, onceWarm));
    }

    /** Whether it could be a slow machine that has become like the rest, as when a noisy neighbour leaves. */
    private boolean mayBeOrdinary(double equal) {
        return !(implied > equal + ORDINARY || queueing - usualQueueing > ORDINARY);
    }

    private double youth() {
        return (double) (YOUNG - reports) / YOUNG;
    }

    private static double smooth(double mean, double next, double rate) {
        return Double.isNaN(mean) ? next : mean + rate * (next - mean);
    }
}
