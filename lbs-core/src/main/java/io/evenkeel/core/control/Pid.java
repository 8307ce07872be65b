package io.evenkeel.core.control;

import java.util.List;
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
    private final PerMember<Controller> controllers =
            new PerMember<>(member -> new Controller(member.inherited != null));
    private final Sample free = new Sample();
    private final Sample bounded = new Sample();

    @Override
    public void weigh(Fleet fleet, double[] weights) {
        List<Member> members = fleet.members();
        List<Controller> states = controllers.of(members);
        if (members.stream().noneMatch(Member::isFresh)) {
            return;
        }

        boolean[] measured = new boolean[weights.length];
        double[] logWeights = new double[weights.length];

        // When all are in slow start, those furthest along stand in for the warm.
        double warmest = 0;
        for (int i = 0; i < weights.length; i++) {
            Member member = members.get(i);
            measured[i] = member.isMeasured();
            logWeights[i] = Math.log(weights[i]);
            if (measured[i] && member.warmth() > warmest) {
                warmest = member.warmth();
                free.clear();
                bounded.clear();
            }
            if (measured[i] && member.warmth() == warmest) {
                (states.get(i).bound() == Bound.NONE ? free : bounded).add(expectedLevel(member, logWeights[i]));
            }
        }
        // Endpoints that cannot reach the average are left out of it, or they would give all the others an error.
        double setPoint = (free.size() > 0 ? free : bounded).robustMean(3 * fleet.noise());

        double total = Weights.total(measured, weights);
        double[] deltas = new double[weights.length];
        for (int i = 0; i < weights.length; i++) {
            Member member = members.get(i);
            if (member.isFresh()) {
                double error = expectedLevel(member, logWeights[i]) - setPoint;
                deltas[i] = states.get(i)
                        .step(member.reading, member.warmth() < warmest, logWeights[i], error, fleet.noise());
            }
        }
        // Apart from the steps, whose long chains of arithmetic the processor can then overlap.
        for (int i = 0; i < weights.length; i++) {
            weights[i] *= Math.exp(deltas[i]);
        }
        Weights.conserve(measured, weights, total);
    }

    @Nullable
    Controller controllerOf(Member member) {
        return controllers.find(member);
    }

    @Override
    public void carry(Checkpoint checkpoint) {
        controllers.carry(checkpoint, Controller::carry);
    }

    private static double expectedLevel(Member member, double logWeight) {
        return member.reading.level
                + logWeight
                + (member.isWarm() ? 0 : Math.log(member.warmth()))
                - member.reading.under;
    }
}
