package io.evenkeel.control.capacity;

import java.util.List;

/** The mean upkeep of a fleet's endpoints. It outlasts them, so a deploy or an autoscaler does not undo it. */
final class FleetUpkeep {
    /** Errors that all endpoints share do not average out. */
    private static final double SHARED_VARIANCE = 0.002 * 0.002;

    /** What is only remembered grows vaguer, by 1% of an endpoint in a day of default rounds. */
    private static final double DRIFT = 0.01 * 0.01 / 17_280;

    /** Until it is measured, upkeep is taken to be anything up to this. */
    private static final double MOST_UNMEASURED = 0.25;

    private static final double DEVIATIONS = 1.5;

    private Estimate best = Estimate.NONE;

    /** Call once a round. */
    void learn(List<EndpointModel> models) {
        double weights = 0;
        double sum = 0;
        double variance = 0;
        for (EndpointModel model : models) {
            Estimate own = model.fitted();
            if (Double.isFinite(own.variance())) {
                double weight = 1 / (own.variance() + EndpointModel.UPKEEP_SPREAD * EndpointModel.UPKEEP_SPREAD);
                weights += weight;
                sum += weight * own.value();
                variance += weight * weight * own.variance();
            }
        }
        best = new Estimate(best.value(), best.variance() + DRIFT);
        if (weights > 0) {
            offer(new Estimate(sum / weights, variance / (weights * weights) + SHARED_VARIANCE));
        }
    }

    /** Takes an estimate that is more certain than its own, or that contradicts it. */
    void offer(Estimate next) {
        double gap = next.value() - best.value();
        if (next.variance() <= best.variance() || gap * gap > 9 * (next.variance() + best.variance())) {
            best = next;
        }
    }

    Estimate estimate() {
        return best;
    }

    /** The least that it may be. Only a load that clearly curves upwards is given a line that starts below zero. */
    double least() {
        return best.isKnown() ? Math.max(best.value() - margin(), Math.min(0, best.value() + margin())) : 0;
    }

    double most() {
        return best.isKnown() ? best.value() + margin() : MOST_UNMEASURED;
    }

    private double margin() {
        return DEVIATIONS * best.deviation();
    }
}
