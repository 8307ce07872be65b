package io.evenkeel.control.law;

import io.evenkeel.control.checkpoint.DemandState;
import io.evenkeel.control.law.LoadRegime.Trust;

/**
 * Follows how busy a pool is, and decides the load that it is levelled for.
 *
 * <p>Load is upkeep plus the work of requests. Weights move only the work, so weights that level a light load make up for
 * differences in upkeep, and are far out when traffic comes. Fleets are sized for their peak. So a pool is levelled for its
 * recent peak, and never for a load so light that upkeep could mislead. Loads are fractions of capacity.
 */
final class Demand {
    /** Taken for granted in a pool that has been busy, until less is seen. */
    private static final double ASSUMED_UPKEEP = 0.1;

    /** Levelling a light load may cost at most this much, over round robin, at a peak whose work is {@link #PEAK_WORK}. */
    private static final double TOLERANCE = 1.15;

    private static final double PEAK_WORK = 0.6;

    /** About 29%: a load that is safe to level with no more ado. */
    static final double NEVER_LIGHT = safeLoad(ASSUMED_UPKEEP);

    /** This near the peak, or this busy, the present load is as good as the peak. */
    private static final double NEAR_PEAK = 0.8;

    private static final double BUSY = 0.45;

    /** Weights hold when requests make up less than this part of what they do at the peak; or, before any, of the load. */
    private static final double LEAST_WORK = 0.4;

    private static final double LEAST_WORK_IF_LIGHT = 0.55;

    /** Ambiguities: one that a pool which has been busy can ignore, and one that any pool can. */
    private static final double HARMLESS = 0.05;

    private static final double NEGLIGIBLE = 0.03;
    private static final double FADE_IN = 3;

    /** The peak halves in six days of default rounds, so it outlasts a weekend. The least load doubles likewise. */
    private static final double DECAY = Math.pow(0.5, 1e-5);

    private static final double SMOOTHING = 0.5;
    private static final int ROUNDS_BETWEEN_PROBES = 720;

    private double recent = Double.NaN;
    private double peak;
    private double least = Double.POSITIVE_INFINITY;
    private double measuredUpkeep = Double.NaN;
    private double measuredAtLoad;
    private int roundsSinceMeasured;

    /** Whether load has failed to follow weights, so that {@link #ASSUMED_UPKEEP} may be far too little. */
    private boolean doubted;

    Demand() {}

    Demand(DemandState state) {
        recent = state.getRecent();
        peak = state.getPeak();
        least = state.getLeast();
        measuredUpkeep = state.getMeasuredUpkeep();
        measuredAtLoad = state.getMeasuredAtLoad();
        roundsSinceMeasured = state.getRoundsSinceMeasured();
        doubted = state.getDoubted();
    }

    /**
     * Takes a round's typical load, which is above zero.
     *
     * @param levelLoad what it would be were the pool level. Slow machines that are not yet relieved make no peak.
     * @param noise the relative standard deviation of {@code load}
     */
    LoadRegime observe(double load, double levelLoad, double noise, boolean quiet) {
        recent = Double.isNaN(recent) ? load : recent + SMOOTHING * (load - recent);
        peak = Math.max(peak * DECAY, recent * Math.min(1, levelLoad / load));
        least = Math.min(least / DECAY, recent * Math.exp(2 * noise));
        roundsSinceMeasured = Math.min(roundsSinceMeasured + 1, ROUNDS_BETWEEN_PROBES);

        // Upkeep can be no more than any load that was ever seen.
        double most = Math.min(least, load);
        boolean measured = !Double.isNaN(measuredUpkeep);
        return hasBeenBusy()
                ? sinceThePeak(load, Math.min(most, measured ? measuredUpkeep : ASSUMED_UPKEEP), quiet)
                : beforeAnyPeak(load, measured ? Math.min(most, measuredUpkeep) : most, quiet);
    }

    /** Whether not knowing the upkeep is costing balance. A pool that was levelled when busy can wait for its next peak. */
    boolean wantsProbe(LoadRegime regime, boolean levelled) {
        if (regime.trust() == Trust.FULL || (hasBeenBusy() && (levelled || !regime.holding()))) {
            return false;
        }
        return Double.isNaN(measuredUpkeep)
                || (regime.holding() && (roundsSinceMeasured == ROUNDS_BETWEEN_PROBES || recent > 2 * measuredAtLoad));
    }

    /**
     * Hears that load does not follow weights. If all that the pool has ever shown could be upkeep, it no longer counts as
     * having been busy, and this returns true, once.
     */
    boolean doubt() {
        if (doubted || !Double.isNaN(measuredUpkeep) || !hasBeenBusy() || peak >= Math.min(BUSY, safeLoad(least))) {
            return false;
        }
        doubted = true;
        return true;
    }

    /** Takes a probe's result. */
    void measured(double upkeep) {
        measuredUpkeep = upkeep;
        measuredAtLoad = recent;
        roundsSinceMeasured = 0;
    }

    DemandState snapshot() {
        return DemandState.newBuilder()
                .setRecent(recent)
                .setPeak(peak)
                .setLeast(least)
                .setMeasuredUpkeep(measuredUpkeep)
                .setMeasuredAtLoad(measuredAtLoad)
                .setRoundsSinceMeasured(roundsSinceMeasured)
                .setDoubted(doubted)
                .build();
    }

    private LoadRegime sinceThePeak(double load, double upkeep, boolean quiet) {
        // Near the peak nothing is allowed for, so that a steady pool is exactly level. Below, it soon is.
        double beyondHarmless = 1 / load - 1 / Math.min(NEAR_PEAK * peak, BUSY) - HARMLESS / upkeep;
        double offPeak = Math.max(0, Math.min(1 / load - 1 / peak, FADE_IN * beyondHarmless));
        if (quiet || 1 - upkeep / load < LEAST_WORK * (1 - upkeep / peak)) {
            return new LoadRegime(load, offPeak, upkeep, Trust.NONE);
        }
        return new LoadRegime(
                load, offPeak, upkeep, upkeep * beyondHarmless < HARMLESS ? Trust.FULL : Trust.BEYOND_UPKEEP);
    }

    private LoadRegime beforeAnyPeak(double load, double upkeep, boolean quiet) {
        double offPeak = Math.max(0, 1 / load - 1 / Math.max(NEAR_PEAK * peak, safeLoad(upkeep)));
        if (quiet || 1 - upkeep / load < LEAST_WORK_IF_LIGHT) {
            return new LoadRegime(load, offPeak, upkeep, Trust.NONE);
        }
        double ambiguity = upkeep * offPeak;
        Trust trust = ambiguity < 2 * HARMLESS ? Trust.BEYOND_UPKEEP : Trust.IF_PROBE_HOLDS;
        return new LoadRegime(load, offPeak, upkeep, ambiguity < NEGLIGIBLE ? Trust.FULL : trust);
    }

    private boolean hasBeenBusy() {
        double upkeep = Double.isNaN(measuredUpkeep) ? least : Math.min(least, measuredUpkeep);
        return peak >= NEVER_LIGHT && (!doubted || peak >= safeLoad(upkeep));
    }

    /**
     * The least load that is safe to level. Among equal machines whose upkeep runs from nothing to twice this, levelling
     * gives the first {@code load / (load - upkeep)} times its share, while round robin's busiest is the last.
     */
    static double safeLoad(double upkeep) {
        double mostShare = TOLERANCE * (PEAK_WORK + 2 * upkeep) / PEAK_WORK;
        return upkeep * mostShare / (mostShare - 1);
    }
}
