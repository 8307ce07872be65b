package io.evenkeel.control.clients;

import static com.google.common.primitives.Doubles.constrainToRange;

import io.evenkeel.control.checkpoint.CallLimitState;
import java.util.List;

/** The fraction of its weight that one endpoint is left, for how it treats its callers. */
final class CallLimit {
    /** Enough traffic to show a recovery. */
    private static final double FLOOR = 0.02;

    private static final double GAIN = 0.5;

    // In a round it at most halves. It rises by half while it keeps up with its calls, and otherwise slowly.
    private static final double MOST_CUT = Math.log(2);
    private static final double MOST_RISE = Math.log(1.5);
    private static final double SLOW_RISE = 0.05;

    /** Less than this is not worth a table. */
    private static final double NEGLIGIBLE = 0.05;

    /** This many answers show that it does its work. */
    private static final double PROOF = 20;

    final CallHistory history = new CallHistory();
    private double cut;
    private double harm;
    private boolean seenToAnswer;

    /** {@code fraction} is what the last owner had left it. */
    CallLimit(double fraction) {
        cut = -Math.log(Math.max(FLOOR, fraction));
    }

    CallLimit(CallLimitState state) {
        cut = state.getCut();
        seenToAnswer = state.getSeenToAnswer();
    }

    /** {@code penalty} is the logarithm of what {@code nextHarm} should cost it. */
    void step(double nextHarm, double penalty, boolean hasPile) {
        harm = nextHarm;
        boolean keepsUp = !hasPile && history.latest(client -> true).answered() > 0;
        double change = constrainToRange(GAIN * (penalty - cut), keepsUp ? -MOST_RISE : -SLOW_RISE, MOST_CUT);
        cut = Math.min(cut + change, -Math.log(FLOOR));
        cut = cut < NEGLIGIBLE ? 0 : cut;
        seenToAnswer |= cut == 0 && history.recent(client -> true).answered() >= PROOF;
    }

    /** For a round in which no client of its pool reports. */
    void relax() {
        history.add(List.of());
        harm = 0;
        cut = Math.max(0, cut - SLOW_RISE);
    }

    double fraction() {
        return Math.exp(-cut);
    }

    boolean isCut() {
        return cut > 0;
    }

    double harm() {
        return harm;
    }

    /** Whether clients have ever found it well. It then is not one that has always failed cheaply. */
    boolean isSeenToAnswer() {
        return seenToAnswer;
    }

    CallLimitState snapshot() {
        return CallLimitState.newBuilder()
                .setCut(cut)
                .setSeenToAnswer(seenToAnswer)
                .build();
    }
}
