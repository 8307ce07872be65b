package io.evenkeel.core.control;

import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Decides when weights are worth a new table, which costs a write to the routing DB and a push to every client. Large
 * moves go out at once, and small ones are saved up.
 */
final class Publisher {
    private static final double LARGE_MOVE = 0.015;
    private static final double SMALL_MOVE = 0.001;
    private static final int STEPS_BETWEEN_SMALL_MOVES = 8;

    /** How much of the way to a published weight the next report is assumed to have come. */
    private static final double UPTAKE = 0.5;

    private @Nullable RoutingTable table;
    private double[] weights = {};
    private int quietSteps;

    @Nullable
    RoutingTable table() {
        return table;
    }

    void restore(RoutingTable restored, List<Member> members) {
        show(restored, members);
        members.forEach(member -> member.applied = member.offered);
    }

    /** Lets a round's time pass for the clients. */
    static void advance(List<Member> rotation) {
        for (Member member : rotation) {
            member.applied += UPTAKE * (member.offered - member.applied);
        }
    }

    /**
     * @param stepped whether the strategies have just acted on reports
     * @param changed whether the members or settings have changed
     */
    void offer(ServiceConfig config, Roster roster, Blend blend, Law.Fleet fleet, boolean stepped, boolean changed) {
        double[] blended = blend.weigh(fleet);
        List<Member> rotation = fleet.members();
        weights = weights.length == blended.length ? weights : new double[blended.length];
        for (int i = 0; i < weights.length; i++) {
            weights[i] = blended[i] * rotation.get(i).warmth();
        }
        Weights.normalise(weights);
        quietSteps += stepped ? 1 : 0;
        boolean overdue = stepped && quietSteps >= STEPS_BETWEEN_SMALL_MOVES;
        double threshold = overdue ? SMALL_MOVE : Math.max(LARGE_MOVE, fleet.noise() / 2);
        if (changed || hasMoved(rotation, threshold) || (overdue && haveProposalsMoved(rotation, blend))) {
            List<Endpoint> rows = new ArrayList<>(roster.members().size());
            roster.members().forEach(member -> rows.add(row(member, blend)));
            RoutingTable next = new RoutingTable(config.service(), config.clients(), rows);
            if (!next.equals(table)) {
                show(next, roster.members());
                quietSteps = 0;
            }
        }
    }

    static int toInteger(double weight) {
        return (int) Math.max(1, Math.round(weight * Endpoint.MEAN_WEIGHT));
    }

    private boolean hasMoved(List<Member> rotation, double threshold) {
        for (int i = 0; i < weights.length; i++) {
            Member member = rotation.get(i);
            Endpoint shown = member.shown;
            if (shown == null
                    || shown.state() != member.state()
                    || differ(toInteger(weights[i]), shown.weight(), threshold)) {
                return true;
            }
        }
        return false;
    }

    /** A dry run moves no weight, and must still be seen. */
    private static boolean haveProposalsMoved(List<Member> rotation, Blend blend) {
        for (Member member : rotation) {
            Map<String, Integer> shown = member.shown == null ? Map.of() : member.shown.proposals();
            for (Map.Entry<String, Integer> proposal : blend.proposals(member).entrySet()) {
                if (differ(proposal.getValue(), shown.getOrDefault(proposal.getKey(), 0), SMALL_MOVE)) {
                    return true;
                }
            }
        }
        return false;
    }

    /** A difference of 1 may be rounding. */
    private static boolean differ(int weight, int shown, double threshold) {
        return Math.abs(weight - shown) > 1 + threshold * shown;
    }

    private Endpoint row(Member member, Blend blend) {
        return new Endpoint(
                member.address(),
                member.hostname,
                member.zone,
                member.labels,
                member.inRotation ? toInteger(weights[member.slot]) : 0,
                member.state(),
                member.inRotation ? blend.proposals(member) : Map.of(),
                member.inRotation ? member.ramp : 0);
    }

    private void show(RoutingTable next, List<Member> members) {
        table = next;
        for (int i = 0; i < members.size(); i++) {
            Member member = members.get(i);
            Endpoint row = next.endpoints().get(i);
            if (row.weight() > 0) {
                member.offered = Math.log((double) row.weight() / Endpoint.MEAN_WEIGHT);
                member.applied = member.shown == null || member.shown.weight() == 0 ? member.offered : member.applied;
            }
            member.shown = row;
        }
    }
}
