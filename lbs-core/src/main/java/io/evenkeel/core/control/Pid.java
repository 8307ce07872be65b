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
    private final Sample levels = new Sample();

    @Override
    public void weigh(Fleet fleet, double[] weights) {
        List<Member> members = fleet.members();
        List<Controller> states = controllers.of(members);
        if (members.stream().noneMatch(Member::isFresh)) {
            return;
        }
        // When all are in slow start, those furthest along stand in for the warm.
        double warmest = 0;
        for (Member member : members) {
            warmest = member.isMeasured() ? Math.max(warmest, member.warmth()) : warmest;
        }
        double setPoint = setPoint(fleet, states, weights, warmest);
        double total = Weights.measuredTotal(members, weights);
        for (int i = 0; i < weights.length; i++) {
            Member member = members.get(i);
            if (member.isFresh()) {
                double error = expectedLevel(member, weights[i]) - setPoint;
                weights[i] *= Math.exp(states.get(i)
                        .step(member.reading, member.warmth() < warmest, Math.log(weights[i]), error, fleet.noise()));
            }
        }
        Weights.conserve(members, weights, total);
    }

    @Nullable
    Controller controllerOf(Member member) {
        return controllers.find(member);
    }

    @Override
    public void carry(Checkpoint checkpoint) {
        controllers.carry(checkpoint, Controller::carry);
    }

    /** Endpoints that cannot reach the average are left out of it, or they would give all the others an error. */
    private double setPoint(Fleet fleet, List<Controller> states, double[] weights, double warmest) {
        levels.clear();
        for (boolean choosy : new boolean[] {true, false}) {
            for (int i = 0; i < weights.length; i++) {
                Member member = fleet.members().get(i);
                if (member.isMeasured()
                        && member.warmth() == warmest
                        && (!choosy || states.get(i).bound() == Bound.NONE)) {
                    levels.add(expectedLevel(member, weights[i]));
                }
            }
            if (levels.size() > 0) {
                break;
            }
        }
        return levels.robustMean(3 * fleet.noise());
    }

    private static double expectedLevel(Member member, double weight) {
        return member.reading.level + Math.log(weight * member.warmth()) - member.reading.under;
    }
}
