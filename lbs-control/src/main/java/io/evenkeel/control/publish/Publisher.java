package io.evenkeel.control.publish;

import static com.google.common.primitives.Doubles.constrainToRange;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.membership.PerMember;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Decides when weights are worth a new table, which costs a write to the routing DB and a push to every client. Large
 * moves go out at once, and small ones are saved up.
 */
public final class Publisher {
    private static final double LARGE_MOVE = 0.015;

    /** In large moves. */
    private static final double UPHEAVAL = 1.4;

    private static final double SMALL_MOVE = 0.001;
    private static final double ROUNDING = 0.0001;
    private static final double MEAN = (double) Endpoint.MEAN_WEIGHT;
    private static final int STEPS_BETWEEN_SMALL_MOVES = 8;

    /** Each round, reports are assumed to come this much of the way to showing the published weights. */
    private static final double UPTAKE = 0.5;

    /** A member's row in the table, with the logs of its weight there and of the one that clients are thought to use. Under a
     * split those are relative to its side's mean, since the law has no say between sides. */
    private static final class Shown {
        @Nullable
        Endpoint row;

        double mean;
        double published;
        double inForce;

        void set(Endpoint next, double meanOfSide) {
            mean = meanOfSide;
            published = Math.log(next.weight() / mean);
            inForce = row == null ? published : inForce;
            row = next;
        }
    }

    private final PerMember<Shown> shown = new PerMember<>();
    private @Nullable RoutingTable table;
    private int quietSteps;
    private int patience = 1;

    /** {@code stored} is the table that clients have, if there is one. */
    public Publisher(@Nullable RoutingTable stored, List<Member> rotation) {
        if (stored != null) {
            show(stored, rotation);
        }
    }

    /** The very same object until there is something to write. */
    public @Nullable RoutingTable table() {
        return table;
    }

    /** The table's row for an address. */
    public Optional<Endpoint> row(Address address) {
        List<Endpoint> rows = table == null ? List.of() : table.endpoints();
        int found = Collections.binarySearch(Lists.transform(rows, Endpoint::address), address);
        return found < 0 ? Optional.empty() : Optional.of(rows.get(found));
    }

    /** A member's weight in the table; 0 if it has none. */
    public double weight(Member member) {
        return row(member.address()).map(Endpoint::weight).orElse(0);
    }

    /** Lets a round's time pass, and returns by row the log of the weight that clients are thought to be using. */
    public double[] advance(List<Member> rotation) {
        List<Shown> rows = rows(rotation);
        double[] inForce = new double[rows.size()];
        for (int i = 0; i < inForce.length; i++) {
            Shown row = rows.get(i);
            row.inForce += UPTAKE * (row.published - row.inForce);
            inForce[i] = row.inForce;
        }
        return inForce;
    }

    /** By row, the log of the weight in the table. */
    public double[] published(List<Member> rotation) {
        return rows(rotation).stream().mapToDouble(row -> row.published).toArray();
    }

    /** Makes a new table if it is worth one, and returns whether that has the candidate's spill. */
    public boolean offer(Candidate next, double noise, boolean stepped, boolean changed) {
        List<Shown> rows = rows(next.rotation());
        quietSteps += stepped ? 1 : 0;
        boolean overdue = stepped && quietSteps >= patience;
        double large = constrainToRange(0.75 * noise, LARGE_MOVE, 8 * LARGE_MOVE);
        double weightMove = largestMove(next, rows);
        double move = Math.max(weightMove, next.spillMove());
        boolean otherSides = table != null && !next.hasSidesOf(table);
        if (!changed
                && !otherSides
                && move <= (overdue ? SMALL_MOVE : large)
                && !(overdue && hasOtherNews(next, rows, SMALL_MOVE))) {
            return false;
        }
        // Weights that came back from a table must not change by being rounded a second time.
        boolean still = weightMove <= ROUNDING && !hasOtherNews(next, rows, ROUNDING);
        RoutingTable before = table;
        boolean newSpill = before == null
                || !still
                || otherSides
                || next.spillMove() > SMALL_MOVE
                || !before.clients().equals(next.config().clients());
        RoutingTable built = next.toTable(
                row -> still ? rows.get(row).row : null, before == null || newSpill ? next.spill() : before::spillOf);
        if (!built.equals(before)) {
            // After an upheaval the small moves that finish it follow closely, then ever more slowly.
            patience = move > UPHEAVAL * large ? 1 : Math.min(patience + 1, STEPS_BETWEEN_SMALL_MOVES);
            quietSteps = 0;
            show(built, next.rotation());
        }
        return newSpill;
    }

    /** The same in every process, for tables that give clients the same endpoints and weights. */
    public int fingerprint() {
        return table == null
                ? 0
                : Lists.transform(
                                table.endpoints(),
                                row -> List.of(
                                        row.address().toString(),
                                        row.weight(),
                                        row.hostname(),
                                        row.zone(),
                                        row.labels()))
                        .hashCode();
    }

    private List<Shown> rows(List<Member> rotation) {
        return shown.of(rotation, member -> new Shown());
    }

    private void show(RoutingTable next, List<Member> rotation) {
        table = next;
        List<Shown> rows = rows(rotation);
        Map<String, Double> means = next.clients().split().isEmpty()
                ? Map.of()
                : next.endpoints().stream()
                        .filter(endpoint -> endpoint.weight() > 0)
                        .collect(Collectors.groupingBy(
                                endpoint -> next.clients().sideOf(endpoint.labels()),
                                Collectors.averagingInt(Endpoint::weight)));
        // Both are in order of address. A table from the store may differ in its members.
        int i = 0;
        for (Endpoint endpoint : next.endpoints()) {
            while (i < rows.size() && rotation.get(i).address().compareTo(endpoint.address()) < 0) {
                i++;
            }
            if (i < rows.size()
                    && endpoint.weight() > 0
                    && rotation.get(i).address().equals(endpoint.address())) {
                rows.get(i).set(endpoint, means.getOrDefault(next.clients().sideOf(endpoint.labels()), MEAN));
            }
        }
    }

    /** Infinite if anyone's state is not as shown. */
    private static double largestMove(Candidate next, List<Shown> rows) {
        double largest = 0;
        for (int i = 0; i < rows.size(); i++) {
            Endpoint row = rows.get(i).row;
            Member member = next.rotation().get(i);
            if (row == null || row.state() != member.state() || row.ramp() != member.ramp()) {
                return Double.POSITIVE_INFINITY;
            }
            largest = Math.max(largest, move(next.weights()[i], row.weight(), rows.get(i).mean));
        }
        return largest;
    }

    /** A dry run moves no weight, and must still be seen. Nor does a weight's being proven, which the next owner must know. */
    private static boolean hasOtherNews(Candidate next, List<Shown> rows, double threshold) {
        Map<String, double[]> proposals = next.proposal().byStrategy();
        double[] proven = next.proposal().proven().get();
        for (int i = 0; i < rows.size(); i++) {
            Endpoint row = requireNonNull(rows.get(i).row);
            if (!row.proposals().keySet().equals(proposals.keySet()) || (row.provenWeight() > 0) != (proven[i] > 0)) {
                return true;
            }
            for (Map.Entry<String, Integer> before : row.proposals().entrySet()) {
                if (move(requireNonNull(proposals.get(before.getKey()))[i], before.getValue(), MEAN) > threshold) {
                    return true;
                }
            }
        }
        return false;
    }

    /** A difference of 1 may be rounding, and a light endpoint's moves matter little to anyone. */
    private static double move(double weight, int shown, double mean) {
        return (Math.abs(Candidate.toInteger(weight) - shown) - 1.0) / Math.max(shown, mean / 2);
    }
}
