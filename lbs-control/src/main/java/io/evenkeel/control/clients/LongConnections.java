package io.evenkeel.control.clients;

import com.google.common.primitives.Ints;
import io.evenkeel.api.Address;
import io.evenkeel.api.Figure;
import io.evenkeel.api.FleetReview;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.pools.Pool;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Tells the law what traffic an endpoint really has, where a TCP proxy's connections outlast the rounds.
 *
 * <p>A weight steers only new connections. A law that took it to be in force would see no effect, push on to its bounds, and
 * overshoot when the old ones end. So load is taken to have been measured under the endpoint's share of the open connections.
 * Its weight then goes to where it will be level once they have been replaced, and waits there.
 */
public final class LongConnections {
    /** Where more of them are new in each report, weights take effect soon enough, and one instant's count is only noise. */
    private static final double LASTING = 0.5;

    /** With fewer for each endpoint, load tells of a connection and not of a machine. */
    private static final double FEW = 3;

    /** With less than this of its due, as a newcomer has, an endpoint's load is mostly upkeep. */
    private static final double UNFILLED = 0.25;

    private static final double EXCESS = 1.05;

    /** Endpoints between which weights share out long connections. {@code weight} is their sum in the table. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Group(int[] rows, double open, double weight) {
        boolean hasFew() {
            return open < FEW * rows.length;
        }
    }

    private final List<Member> rotation;
    private final double[] published;
    private final List<Group> groups = new ArrayList<>();

    /** {@code published} has, by row, the log of the weight in the table. */
    public LongConnections(List<Member> rotation, List<Pool> pools, boolean byZone, double[] published) {
        this.rotation = rotation;
        this.published = published;
        for (Pool pool : pools) {
            if (isHeldByConnections(pool)) {
                Arrays.stream(pool.rows())
                        .boxed()
                        .collect(Collectors.groupingBy(
                                row -> byZone ? rotation.get(row).zone() : ""))
                        .values()
                        .forEach(rows -> groups.add(new Group(
                                Ints.toArray(rows),
                                rows.stream()
                                        .mapToDouble(row -> open(rotation.get(row)))
                                        .sum(),
                                rows.stream()
                                        .mapToDouble(row -> Math.exp(published[row]))
                                        .sum())));
            }
        }
    }

    /** By row, the log of the weight that each one's traffic amounts to; NaN where its load says nothing of its speed. */
    public double[] inForce(double[] otherwise) {
        double[] inForce = groups.isEmpty() ? otherwise : otherwise.clone();
        for (Group group : groups) {
            for (int row : group.rows()) {
                double filled = filled(group, row);
                inForce[row] = group.hasFew() || filled < UNFILLED ? Double.NaN : published[row] + Math.log(filled);
            }
        }
        return inForce;
    }

    public boolean anyHasFew() {
        return groups.stream().anyMatch(Group::hasFew);
    }

    /** Of the endpoints that are too busy, those for which old connections are the reason. */
    public Map<Address, FleetReview.Connections> holdingBack(Predicate<Address> tooBusy) {
        Map<Address, FleetReview.Connections> held = new HashMap<>();
        for (Group group : groups) {
            for (int row : group.rows()) {
                Member member = rotation.get(row);
                double filled = filled(group, row);
                if (tooBusy.test(member.address()) && (filled > EXCESS || (group.hasFew() && filled > 0))) {
                    held.put(member.address(), new FleetReview.Connections(open(member), open(member) / filled));
                }
            }
        }
        return held;
    }

    /** Its connections, over those that its weight would bring. */
    private double filled(Group group, int row) {
        return open(rotation.get(row)) / group.open() * group.weight() / Math.exp(published[row]);
    }

    /** Requests that are answered show some other kind of client, whose traffic does follow the weights. */
    private static boolean isHeldByConnections(Pool pool) {
        double lasting = 0;
        double open = 0;
        for (Member member : pool.members()) {
            if (member.evidence().calls().isAnswered()) {
                return false;
            }
            lasting += member.evidence().calls().lasting();
            open += open(member);
        }
        return lasting > LASTING * open;
    }

    private static double open(Member member) {
        double open = member.evidence().calls().figures().value(Figure.INFLIGHT);
        return open > 0 ? open : 0;
    }
}
