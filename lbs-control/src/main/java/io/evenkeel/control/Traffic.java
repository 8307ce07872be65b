package io.evenkeel.control;

/**
 * Judges whether a service has traffic enough to learn from. Without it, load is background work and noise, which
 * weights cannot move and would chase to their bounds.
 */
final class Traffic {
    /** A fleet this busy is worth balancing however few its requests, which must be heavy ones. */
    private static final double BUSY = 0.25;

    private static final double IDLE = 0.01;
    private static final double FEW_RPS = 2;
    private static final double LULL = 0.1;

    /** The peak halves in 2,000 rounds, so it outlasts a night, and climbs slowly enough to ignore a spike. */
    private static final double PEAK_DECAY = Math.pow(0.5, 1 / 2000.0);

    private static final double PEAK_CLIMB = 1.1;

    private enum Gauge {
        RPS,
        INFLIGHT,
        UTILIZATION
    }

    private Gauge gauge = Gauge.RPS;
    private double peak;

    /** Each figure is that of a typical endpoint, or NaN if it is not reported. */
    boolean isEnough(int endpoints, double rps, double inflight, double utilization) {
        if (!Double.isNaN(rps)) {
            boolean lull = isLull(Gauge.RPS, endpoints * rps);
            return rps > 0 && (utilization >= BUSY || (!lull && (rps >= FEW_RPS || inflight >= 1)));
        }
        if (inflight > 0) {
            return !isLull(Gauge.INFLIGHT, endpoints * inflight) || utilization >= BUSY;
        }
        return utilization > 0
                && ((!isLull(Gauge.UTILIZATION, endpoints * utilization) && utilization >= IDLE)
                        || utilization >= BUSY);
    }

    void carry(Checkpoint checkpoint) {
        gauge = checkpoint.constant(gauge);
        peak = checkpoint.number(peak);
    }

    private boolean isLull(Gauge by, double traffic) {
        boolean first = by != gauge || peak == 0;
        peak = first ? traffic : Math.max(peak * PEAK_DECAY, Math.min(traffic, peak * PEAK_CLIMB));
        gauge = by;
        return traffic < LULL * peak;
    }
}
