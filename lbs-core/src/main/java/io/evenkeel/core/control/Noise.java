package io.evenkeel.core.control;

import java.util.List;

/** Estimates the noise in a fleet's levels, from how much the cost of a unit of weight jumps between reports. */
final class Noise {
    private static final double MIN = 0.002;
    private static final double USUAL = 0.015;
    private static final double GROWTH = 3;
    private static final int ROUNDS = 12;

    /** Where weights move by this much of the jump, the jump may be only our ignorance of when they took effect. */
    private static final double TOO_MUCH_MOTION = 0.4;

    private final Sample jumps = new Sample();
    private final Sample moves = new Sample();
    private double deviation;
    private double evidence;

    void learn(List<Member> members) {
        jumps.clear();
        moves.clear();
        for (Member member : members) {
            Reading reading = member.reading;
            if (member.isFresh() && member.isWarm() && !reading.isRepeat()) {
                double cost = reading.busy - reading.under;
                if (!Double.isNaN(reading.cost)) {
                    jumps.add(cost - reading.cost);
                    moves.add(Math.max(
                            Math.abs(reading.under - reading.costUnder), Math.abs(member.offered - reading.under)));
                }
                reading.cost = cost;
                reading.costUnder = reading.under;
            }
        }
        if (jumps.size() == 0) {
            return;
        }
        double jump = jumps.spread();
        double motion = moves.upperQuartile() / Math.max(jump, MIN) / TOO_MUCH_MOTION;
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
