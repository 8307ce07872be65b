package io.evenkeel.control;

import io.evenkeel.api.Explanation;
import org.jspecify.annotations.Nullable;

/**
 * One PID controller for each endpoint, with the fleet's average as the set point.
 *
 * <p>It works in logarithms, where load follows weight with a gain near 1 whatever the service or the unit. The error
 * is that of the load which the endpoint <em>would</em> carry at this strategy's weight:
 *
 * <pre>error = level + log(weight / the weight it was measured under) - the fleet's average of the same</pre>
 *
 * The correction is zero when the weight is in force. Otherwise it stands for whatever keeps it from being so: a step
 * still on its way to clients, a change too small to publish, a blend, a dry run. None of them can wind it up.
 */
final class Pid implements Law.Learning {
    private final Seating seating = new Seating();
    private final Controllers controllers = new Controllers();

    @Override
    public void weigh(Fleet fleet, double[] weights) {
        Ledger ledger = fleet.ledger();
        for (int row : seating.follow(fleet.members(), controllers::apply)) {
            if (fleet.members().get(row).inherited != null) {
                controllers.inherit(row);
            }
        }
        if (!ledger.anyServing(ledger::isFresh)) {
            return;
        }
        boolean[] measured = new boolean[weights.length];
        double[] logWeights = new double[weights.length];
        // When all are in slow start, those furthest along stand in for the warm.
        double warmest = 0;
        for (int row = 0; row < weights.length; row++) {
            measured[row] = ledger.isMeasured(row);
            logWeights[row] = Numbers.log(weights[row]);
            warmest = measured[row] && ledger.warmth(row) > warmest ? ledger.warmth(row) : warmest;
        }
        double setPoint = setPoint(fleet, logWeights, warmest);
        double total = Weights.total(measured, weights);
        double[] deltas = new double[weights.length];
        for (int row = 0; row < weights.length; row++) {
            if (ledger.isFresh(row)) {
                double error = expectedLevel(ledger, row, logWeights[row]) - setPoint;
                boolean ramping = ledger.warmth(row) < warmest;
                deltas[row] = controllers.step(ledger.readings, row, ramping, logWeights[row], error, fleet.noise());
            }
        }
        // Apart from the steps, whose long chains of arithmetic the processor can then overlap.
        for (int row = 0; row < weights.length; row++) {
            weights[row] *= Numbers.exp(deltas[row]);
        }
        Weights.conserve(measured, weights, total);
    }

    /** What a controller last did, and what held it back. */
    record LastStep(Explanation.Step step, Bound bound) {}

    /** Null before its first. */
    @Nullable
    LastStep lastStep(Member member) {
        int row = seating.rowOf(member);
        Explanation.Step step = row < 0 ? null : controllers.lastStep(row);
        return step == null ? null : new LastStep(step, controllers.bound(row));
    }

    @Override
    public void carry(Checkpoint checkpoint) {
        seating.carry(checkpoint);
        controllers.apply(checkpoint);
    }

    /** Endpoints that cannot reach the average are left out of it, or they would give all the others an error. */
    private double setPoint(Fleet fleet, double[] logWeights, double warmest) {
        Ledger ledger = fleet.ledger();
        Sample levels = ledger.sample();
        boolean anyFree = false;
        for (int row = 0; row < logWeights.length; row++) {
            if (ledger.isMeasured(row) && ledger.warmth(row) == warmest) {
                boolean free = controllers.bound(row) == Bound.NONE;
                if (free && !anyFree) {
                    anyFree = true;
                    levels.clear();
                }
                if (free == anyFree) {
                    levels.add(expectedLevel(ledger, row, logWeights[row]));
                }
            }
        }
        return levels.robustMean(3 * fleet.noise());
    }

    private static double expectedLevel(Ledger ledger, int row, double logWeight) {
        return ledger.readings.level[row]
                + logWeight
                + (ledger.isWarm(row) ? 0 : Math.log(ledger.warmth(row)))
                - ledger.readings.under[row];
    }
}
