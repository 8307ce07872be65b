package io.evenkeel.control;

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

    void restore(RoutingTable restored, Roster roster) {
        show(restored, roster);
        roster.ledger().applied = roster.ledger().offered.clone();
    }

    /** Lets a round's time pass for the clients of the members in rotation. */
    static void advance(Ledger ledger) {
        for (int row = 0; row < ledger.serving(); row++) {
            ledger.applied[row] += UPTAKE * (ledger.offered[row] - ledger.applied[row]);
        }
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
        Ledger ledger = fleet.ledger();
        weights = weights.length == blended.length ? weights : new double[blended.length];
        System.arraycopy(blended, 0, weights, 0, weights.length);
        roster.warming().forEach(member -> weights[member.row] *= member.warmth());
        Weights.normalise(weights);
        quietSteps += stepped ? 1 : 0;
        boolean overdue = stepped && quietSteps >= patience;
        double large = Math.max(LARGE_MOVE, Math.min(8 * LARGE_MOVE, fleet.noise() * 0.75));
        double threshold = overdue ? SMALL_MOVE : large;
        double spillMove = zones.plan(weights);
        double weightMove = largestMove(ledger);
        if (changed
                || spillMove > threshold
                || weightMove > threshold
                || (overdue && haveProposalsMoved(ledger, blend, SMALL_MOVE))) {
            List<Endpoint> rows = new ArrayList<>(roster.members().size());
            // Weights that came back from a table must not change by being rounded a second time.
            boolean still = weightMove <= ROUNDING && !haveProposalsMoved(ledger, blend, ROUNDING);
            roster.members().forEach(member -> rows.add(endpoint(ledger, member, blend, still)));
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
                show(next, roster);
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
    private double largestMove(Ledger ledger) {
        double largest = 0;
        for (int row = 0; row < weights.length; row++) {
            Endpoint shown = ledger.shown[row];
            if (shown == null || shown.state() != ledger.state(row)) {
                return Double.POSITIVE_INFINITY;
            }
            double move = move(toInteger(weights[row]), shown.weight());
            largest = move > largest ? move : largest;
        }
        return largest;
    }

    /** A dry run moves no weight, and must still be seen. */
    private static boolean haveProposalsMoved(Ledger ledger, Blend blend, double threshold) {
        return ledger.anyServing(row -> {
            Endpoint shown = ledger.shown[row];
            return blend.hasMoved(row, shown == null ? Map.of() : shown.proposals(), threshold);
        });
    }

    /** A difference of 1 may be rounding, and a light endpoint's moves matter little to anyone. */
    static double move(int weight, int shown) {
        return (Math.abs(weight - shown) - 1.0) / Math.max(shown, Endpoint.MEAN_WEIGHT / 2);
    }

    private Endpoint endpoint(Ledger ledger, Member member, Blend blend, boolean still) {
        int row = member.row;
        int weight = 0;
        Map<String, Integer> proposals = Map.of();
        if (member.isInRotation()) {
            Endpoint kept = still ? ledger.shown[row] : null;
            weight = kept != null ? kept.weight() : toInteger(weights[row]);
            proposals = kept != null ? kept.proposals() : blend.proposals(row);
        }
        return new Endpoint(
                member.address(),
                member.hostname,
                member.zone,
                member.labels,
                weight,
                ledger.state(row),
                proposals,
                member.isInRotation() ? ledger.ramp[row] : 0);
    }

    private void show(RoutingTable next, Roster roster) {
        table = next;
        Ledger ledger = roster.ledger();
        for (int i = 0; i < ledger.size(); i++) {
            int row = roster.members().get(i).row;
            Endpoint endpoint = next.endpoints().get(i);
            Endpoint before = ledger.shown[row];
            if (endpoint.weight() > 0) {
                ledger.offered[row] = Numbers.log((double) endpoint.weight() / Endpoint.MEAN_WEIGHT);
                ledger.applied[row] =
                        before == null || before.weight() == 0 ? ledger.offered[row] : ledger.applied[row];
            }
            ledger.shown[row] = endpoint;
        }
    }
}
