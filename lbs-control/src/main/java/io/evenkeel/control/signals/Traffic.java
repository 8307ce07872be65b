package io.evenkeel.control.signals;

import io.evenkeel.api.Figure;
import io.evenkeel.control.checkpoint.TrafficState;

/** Judges whether a pool has traffic enough to learn from. Without it, load is upkeep and noise, which weights cannot move. */
public final class Traffic {
    /** A pool this busy is worth balancing however few its requests, which must be heavy ones. */
    private static final double BUSY = 0.25;

    private static final double FEW_RPS = 2;
    private static final double LULL = 0.1;

    /** The peak halves in 2,000 rounds, and climbs slowly enough to ignore a spike. */
    private static final double PEAK_DECAY = Math.pow(0.5, 1 / 2000.0);

    private static final double PEAK_CLIMB = 1.1;

    private enum Gauge {
        RPS,
        INFLIGHT,
        FRACTION
    }

    private Gauge gauge = Gauge.RPS;
    private double peak;

    public Traffic() {}

    Traffic(TrafficState state) {
        gauge = Gauge.valueOf(state.getGauge());
        peak = state.getPeak();
    }

    /** Call once a round. */
    public boolean isEnough(Baseline baseline, int endpoints) {
        double rps = baseline.upperRps();
        double inflight = baseline.typical().value(Figure.INFLIGHT);
        boolean busy = baseline.fraction() >= BUSY;
        if (!Double.isNaN(rps)) {
            boolean lull = isLull(Gauge.RPS, endpoints * rps);
            return rps > 0 && (busy || (!lull && (rps >= FEW_RPS || inflight >= 1)));
        }
        if (inflight > 0) {
            return !isLull(Gauge.INFLIGHT, endpoints * inflight) || busy;
        }
        return baseline.fraction() > 0 && (!isLull(Gauge.FRACTION, endpoints * baseline.upperFraction()) || busy);
    }

    TrafficState snapshot() {
        return TrafficState.newBuilder().setGauge(gauge.name()).setPeak(peak).build();
    }

    private boolean isLull(Gauge by, double traffic) {
        boolean first = by != gauge || peak == 0;
        peak = first ? traffic : Math.max(peak * PEAK_DECAY, Math.min(traffic, peak * PEAK_CLIMB));
        gauge = by;
        return traffic < LULL * peak;
    }
}
