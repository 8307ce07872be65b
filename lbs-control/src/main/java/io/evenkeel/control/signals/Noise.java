package io.evenkeel.control.signals;

import io.evenkeel.control.checkpoint.NoiseState;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.membership.PerMember;
import io.evenkeel.control.pools.Pool;
import io.evenkeel.control.statistics.Sample;
import java.util.List;

/** Estimates the noise in a service's signals, from how much the load of a unit of weight jumps between reports. */
public final class Noise {
    private static final double MIN = 0.002;
    private static final double USUAL = 0.015;
    private static final double GROWTH = 3;
    private static final int ROUNDS = 12;

    /** Where weights move by this much of the jump, the jump may be only our ignorance of when they took effect. */
    private static final double TOO_MUCH_MOTION = 0.4;

    private final PerMember<Signal> previous = new PerMember<>();
    private double deviation;
    private double evidence;

    public Noise() {}

    public Noise(NoiseState state) {
        deviation = state.getDeviation();
        evidence = state.getEvidence();
    }

    /** {@code published} has, by row, the log of the weight in the newest table. */
    public void learn(List<Member> rotation, List<Pool> pools, RoundSignals survey, double[] published) {
        List<Signal> before = previous.of(rotation, member -> Signal.NONE);
        Sample jumps = new Sample(rotation.size());
        Sample moves = new Sample(rotation.size());
        for (int p = 0; p < pools.size(); p++) {
            if (survey.quiet().get(p) || pools.get(p).size() == 1) {
                continue;
            }
            for (int row : pools.get(p).rows()) {
                Signal now = survey.signals().get(row);
                if (now.isFresh()
                        && rotation.get(row).ramp() >= 1
                        && !rotation.get(row).reading().repeat()) {
                    Signal last = before.set(row, now);
                    if (last.isMeasured()) {
                        jumps.add((now.busy() - now.under()) - (last.busy() - last.under()));
                        moves.add(
                                Math.max(Math.abs(now.under() - last.under()), Math.abs(published[row] - now.under())));
                    }
                }
            }
        }
        if (jumps.size() > 0) {
            take(jumps.deviation(), moves.quantile(0.75));
        }
    }

    /** The standard deviation of one signal. */
    public double deviation() {
        return Math.max(deviation, MIN);
    }

    public NoiseState snapshot() {
        return NoiseState.newBuilder()
                .setDeviation(deviation)
                .setEvidence(evidence)
                .build();
    }

    private void take(double jump, double move) {
        double motion = move / Math.max(jump, MIN) / TOO_MUCH_MOTION;
        // A jump is the difference of two readings. One wild round must not blind the controllers for many.
        double seen = Math.min(jump / Math.sqrt(2), GROWTH * Math.max(deviation, USUAL));
        // Motion only adds to a jump, so a small one is evidence all the same.
        double credit = seen < deviation / GROWTH ? 1 : 1 - motion * motion;
        if (credit > 0) {
            evidence = Math.min(evidence + credit, ROUNDS);
            deviation += (seen - deviation) * credit / Math.max(evidence, 1);
        }
    }
}
