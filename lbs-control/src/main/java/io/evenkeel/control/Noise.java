package io.evenkeel.control;

/** Estimates the noise in a fleet's levels, from how much the cost of a unit of weight jumps between reports. */
final class Noise {
    private static final double MIN = 0.002;
    private static final double USUAL = 0.015;
    private static final double GROWTH = 3;
    private static final int ROUNDS = 12;

    /** Where weights move by this much of the jump, the jump may be only our ignorance of when they took effect. */
    private static final double TOO_MUCH_MOTION = 0.4;

    private double deviation;
    private double evidence;

    void learn(Ledger ledger) {
        Readings readings = ledger.readings;
        Sample jumps = ledger.sample();
        double[] moves = new double[ledger.serving()];
        for (int row = 0; row < moves.length; row++) {
            if (ledger.isFresh(row) && ledger.isWarm(row) && !readings.isRepeat(row)) {
                double under = readings.under[row];
                double cost = readings.busy[row] - under;
                if (!Double.isNaN(readings.cost[row])) {
                    moves[jumps.size()] =
                            Math.max(Math.abs(under - readings.costUnder[row]), Math.abs(ledger.offered[row] - under));
                    jumps.add(cost - readings.cost[row]);
                }
                readings.cost[row] = cost;
                readings.costUnder[row] = under;
            }
        }
        int count = jumps.size();
        if (count == 0) {
            return;
        }
        double jump = jumps.spread();
        double motion = ledger.sample().addFirst(moves, count).upperQuartile() / Math.max(jump, MIN) / TOO_MUCH_MOTION;
        // A jump is the difference of two readings. One wild round must not blind the controllers for many.
        double seen = Math.min(jump / Math.sqrt(2), GROWTH * Math.max(deviation, USUAL));
        // Motion only adds to a jump, so a small one is evidence all the same.
        double credit = seen < deviation / GROWTH ? 1 : 1 - motion * motion;
        if (credit > 0) {
            evidence = Math.min(evidence + credit, ROUNDS);
            deviation += (seen - deviation) * credit / Math.max(evidence, 1);
        }
    }

    /** The standard deviation of one reading's level. */
    double deviation() {
        return Math.max(deviation, MIN);
    }

    void carry(Checkpoint checkpoint) {
        deviation = checkpoint.number(deviation);
        evidence = checkpoint.number(evidence);
    }
}
