package io.evenkeel.control.law;

import io.evenkeel.control.checkpoint.ProvenWeightState;

/**
 * The weight that an endpoint has shown it can bear. Once it has been level, that is settled. Until then it is the least
 * that any report has asked for, with room for a server that is still warming up, and for load that follows its weight
 * less than one for one.
 */
final class ProvenWeight {
    /** The part of a rise in weight that its load may fail to follow, as upkeep and subsets make it. */
    private static final double BLUNTED = 0.35;

    /** Through its first reports a server may cost up to twice what it will, and its noise is not known. */
    private static final int YOUNG = 12;

    private static final double WARM_UP = Math.log(2);
    private static final double FIRST_NOISE = 0.08;

    /** How much more a request may cost while it misses a cache. */
    private static final double COLD_CACHE = Math.log(5);

    /** In noise widths, how low the least of many reports may be by chance. */
    private static final double CHANCE = 3.5;

    /** Clients take a few rounds to find a new server. */
    private static final int UNREACHED = 4;

    /** A weight that is known to within this, and whose load is as near its pool's, is level. */
    private static final double LEVEL = 0.03;

    private static final double MOST_SLACK = 0.1;

    private double weight;
    private boolean settled;

    /** The pool's load at the time; NaN if that is not known. */
    private double settledAtLoad = Double.NaN;

    /** How far short of the truth the weight may be, for the noise or the upkeep in what proved it. */
    private double slack;

    private int reports;
    private double lastUnder;

    /** {@code inherited} is what its predecessor proved, or NaN. */
    ProvenWeight(double inherited) {
        settled = !Double.isNaN(inherited);
        weight = settled ? inherited : Double.POSITIVE_INFINITY;
    }

    ProvenWeight(ProvenWeightState state) {
        weight = state.getWeight();
        settled = state.getSettled();
        settledAtLoad = state.getSettledAtLoad();
        slack = state.getSlack();
        reports = state.getReports();
        lastUnder = state.getLastUnder();
    }

    /** Counts a report, whether or not anything is learned from it. */
    void count() {
        reports = Math.min(reports + 1, YOUNG);
    }

    /** Takes a report from an endpoint that is warm and well. {@code implied} is what its recent ones have asked for. */
    void learn(WeightEstimate estimate, double implied, PoolTarget pool) {
        LoadRegime regime = pool.regime();
        if (settled && settledAtLoad < Demand.NEVER_LIGHT && regime.load() > 2 * settledAtLoad) {
            // What it proved at a light load had its upkeep in it.
            slack = Math.min(MOST_SLACK, 2 * regime.upkeep() / settledAtLoad);
        }
        // When the first report came, most of the pool may not have been heard.
        if (!settled && regime.proving() && reports > 1) {
            double asked = estimate.asked() + regime.ambiguity();
            boolean cold = estimate.signal().cold();
            double onceWarm = Math.min(asked + (cold ? COLD_CACHE : WARM_UP * youth()), pool.equal() + WARM_UP);
            weight += BLUNTED * Math.max(0, estimate.signal().under() - lastUnder);
            // Noise is known late, so an old report is taken to have been as noisy as any since.
            double chance = CHANCE * estimate.noise();
            slack = Math.max(slack, chance);
            if (Math.max(asked, onceWarm) + chance < weight + slack) {
                weight = Math.max(asked, onceWarm);
                slack = chance;
            }
            boolean level = estimate.uncertainty() < LEVEL && Math.abs(implied - estimate.weight()) < LEVEL;
            if (level && !cold && reports == YOUNG && regime.trust() == LoadRegime.Trust.FULL) {
                settled = true;
                settledAtLoad = regime.load();
                slack = 0;
                weight = estimate.weight() + estimate.uncertainty();
            }
        }
        lastUnder = estimate.signal().under();
    }

    /** Whether clients have had time to find it. */
    boolean isReached() {
        return reports > UNREACHED;
    }

    boolean isSettled() {
        return settled;
    }

    /** NaN until it is settled. */
    double settledWeight() {
        return settled ? weight : Double.NaN;
    }

    /** Infinite until it has reported. */
    double weightSoFar(double noise) {
        return weight + (settled ? slack : Math.max(slack, CHANCE * Math.max(noise, FIRST_NOISE * youth())));
    }

    ProvenWeightState snapshot() {
        return ProvenWeightState.newBuilder()
                .setWeight(weight)
                .setSettled(settled)
                .setSettledAtLoad(settledAtLoad)
                .setSlack(slack)
                .setReports(reports)
                .setLastUnder(lastUnder)
                .build();
    }

    private double youth() {
        return (double) (YOUNG - reports) / YOUNG;
    }
}
