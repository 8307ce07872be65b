package io.evenkeel.core.control;

import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides when weights are worth a new table, which costs a write to the routing DB and a push to every client. Large
 * moves go out at once, and small ones are saved up.
 */
final class Publisher {
    private static final double LARGE_MOVE = 0.015;

    /** In large moves. */
    private static final double UPHEAVAL = 1.4;

    private static final double SMALL_MOVE = 0.001;
    private static final double ROUNDING = 0.0001;
    private static final int STEPS_BETWEEN_SMALL_MOVES = 8;

    /** Each round, reports are assumed to come this much of the way to showing the published weights. */
    private static final double UPTAKE = 0.5;

    private @Nullable RoutingTable table;
    private double[] weights = {};
    private int quietSteps;
    private int patience = 1;

    @Nullable
    RoutingTable table() {
        return table;
    }

    void restore(RoutingTable restored, List<Member> members) {
        show(restored, members);
        members.forEach(member -> member.applied = member.offered);
    }

    /** Lets a round's time pass for the clients of a member in rotation. */
    static void advance(Member member) {
        member.applied += UPTAKE * (member.offered - member.applied);
    }

    /**
     * @param stepped whether the strategies have just acted on reports
     * @param changed whether the members or settings have changed
     */
    void offer(
            ServiceConfig config,
            Roster roster,
            Blend blend,
            Zones zones,
            Law.Fleet fleet,
            boolean stepped,
            boolean changed) {
        double[] blended = blend.weigh(fleet);
        List<Member> rotation = fleet.members();
        weights = weights.length == blended.length ? weights : new double[blended.length];
        System.arraycopy(blended, 0, weights, 0, weights.length);
        roster.warming().forEach(member -> weights[member.slot] *= member.warmth());
        Weights.normalise(weights);
        quietSteps += stepped ? 1 : 0;
        boolean overdue = stepped && quietSteps >= patience;
        double large = Math.max(LARGE_MOVE, Math.min(8 * LARGE_MOVE, fleet.noise() * 0.75));
        double threshold = overdue ? SMALL_MOVE : large;
        double spillMove = zones.plan(weights);
        double weightMove = largestMove(rotation);
        if (changed
                || spillMove > threshold
                || weightMove > threshold
                || (overdue && haveProposalsMoved(rotation, blend, SMALL_MOVE))) {
            List<Endpoint> rows = new ArrayList<>(roster.members().size());
            // Weights that came back from a table must not change by being rounded a second time.
            boolean still = weightMove <= ROUNDING && !haveProposalsMoved(rotation, blend, ROUNDING);
            roster.members().forEach(member -> rows.add(row(member, blend, still)));
            Map<String, Map<String, Double>> spill = table != null
                            && still
                            && table.clients().equals(config.clients())
                            && spillMove <= SMALL_MOVE
                            && zones.covers(table.spill())
                    ? table.spill()
                    : zones.show();
            RoutingTable next = table(config, rows, spill);
            if (!next.equals(table)) {
                // After an upheaval the small moves that finish it follow closely, then ever more slowly.
                patience = Math.max(spillMove, weightMove) > UPHEAVAL * large
                        ? 1
                        : Math.min(patience + 1, STEPS_BETWEEN_SMALL_MOVES);
                show(next, roster.members());
                quietSteps = 0;
            }
        }
    }

    static int toInteger(double weight) {
        return (int) Math.max(1, Math.round(weight * Endpoint.MEAN_WEIGHT));
    }

    /** The table takes the settings in force here. If it then equals {@code stored}, it is that very object. */
    void carry(Checkpoint checkpoint, ServiceConfig config, @Nullable RoutingTable stored) {
        quietSteps = checkpoint.number(quietSteps);
        patience = checkpoint.number(patience);
        if (checkpoint.flag(table != null)) {
            List<Endpoint> rows = checkpoint.rows(table == null ? List.of() : table.endpoints());
            Map<String, Map<String, Double>> spill = checkpoint.map(
                    table == null ? Map.of() : table.spill(),
                    Map.of(),
                    row -> checkpoint.map(row, 0.0, checkpoint::number));
            if (checkpoint.isReading()) {
                RoutingTable read = table(config, rows, spill);
                table = read.equals(stored) ? stored : read;
            }
        }
    }

    private static RoutingTable table(
            ServiceConfig config, List<Endpoint> rows, Map<String, Map<String, Double>> spill) {
        return new RoutingTable(config.service(), config.clients(), rows, spill, Map.of(), Set.of(), false);
    }

    /** Infinite if anyone's state is not as shown. */
    private double largestMove(List<Member> rotation) {
        double largest = 0;
        for (int i = 0; i < weights.length; i++) {
            Member member = rotation.get(i);
            Endpoint shown = member.shown;
            if (shown == null || shown.state() != member.state()) {
                return Double.POSITIVE_INFINITY;
            }
            double move = move(toInteger(weights[i]), shown.weight());
            largest = move > largest ? move : largest;
        }
        return largest;
    }

    /** A dry run moves no weight, and must still be seen. */
    private static boolean haveProposalsMoved(List<Member> rotation, Blend blend, double threshold) {
        for (Member member : rotation) {
            Map<String, Integer> shown = member.shown == null ? Map.of() : member.shown.proposals();
            if (blend.hasMoved(member, shown, threshold)) {
                return true;
            }
        }
        return false;
    }

    /** A difference of 1 may be rounding, and a light endpoint's moves matter little to anyone. */
    static double move(int weight, int shown) {
        return (Math.abs(weight - shown) - 1.0) / Math.max(shown, Endpoint.MEAN_WEIGHT / 2);
    }

    private Endpoint row(Member member, Blend blend, boolean still) {
        int weight = 0;
        Map<String, Integer> proposals = Map.of();
        if (member.inRotation) {
            Endpoint kept = still ? member.shown : null;
            weight = kept != null ? kept.weight() : toInteger(weights[member.slot]);
            proposals = kept != null ? kept.proposals() : blend.proposals(member);
        }
        return new Endpoint(
                member.address(),
                member.hostname,
                member.zone,
                member.labels,
                weight,
                member.state(),
                proposals,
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
