package io.evenkeel.control.publish;

import com.google.common.collect.Maps;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.Shares;
import io.evenkeel.api.SplitSettings;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.strategy.Proposal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The table that a round would publish, not yet built: most rounds publish none.
 *
 * @param members all of them, in order of address
 * @param weights by row of the rotation, after slow start and the split, with a mean of 1
 * @param sides of a split, without their spill
 * @param spill by side
 * @param spillMove how far {@code spill} is from the published one, as a fraction of a zone's traffic
 */
@SuppressWarnings("ArrayRecordComponent")
public record Candidate(
        ServiceConfig config,
        List<Member> members,
        List<Member> rotation,
        Proposal proposal,
        double[] weights,
        Map<String, Shares.Side> sides,
        Function<String, Map<String, Map<String, Double>>> spill,
        double spillMove) {
    static int toInteger(double weight) {
        return (int) Math.max(1, Math.round(weight * Endpoint.MEAN_WEIGHT));
    }

    /** Whether the table has the same sides, and the same of them cut. */
    boolean hasSidesOf(RoutingTable table) {
        return Maps.transformValues(sides, Shares.Side::cutBecause)
                .equals(Maps.transformValues(table.shares().sides(), Shares.Side::cutBecause));
    }

    /** {@code kept} gives, by row, the earlier figures to show in place of these; or null. */
    RoutingTable toTable(
            IntFunction<@Nullable Endpoint> kept, Function<String, Map<String, Map<String, Double>>> shownSpill) {
        double[] proven = proposal.proven().get();
        List<Endpoint> rows = new ArrayList<>(members.size());
        int row = 0;
        for (Member member : members) {
            if (member.state() == Endpoint.State.DRAINING) {
                rows.add(endpoint(member, 0, Map.of(), 0, 0));
                continue;
            }
            Endpoint old = kept.apply(row);
            rows.add(
                    old != null
                            ? endpoint(member, old.weight(), old.proposals(), member.ramp(), old.provenWeight())
                            : endpoint(
                                    member,
                                    toInteger(weights[row]),
                                    proposals(row),
                                    member.ramp(),
                                    proven[row] > 0 ? toInteger(proven[row]) : 0));
            row++;
        }
        Map<String, Shares.Side> shown = new HashMap<>(sides);
        shown.replaceAll((value, side) -> value.equals(SplitSettings.REST)
                ? side
                : new Shares.Side(side.share(), side.cutBecause(), shownSpill.apply(value)));
        return new RoutingTable(
                        config.service(),
                        config.clients(),
                        rows,
                        shownSpill.apply(SplitSettings.REST),
                        Map.of(),
                        Set.of(),
                        false)
                .withShares(new Shares(shown, Map.of()));
    }

    private Map<String, Integer> proposals(int row) {
        Map<String, Integer> proposals = new HashMap<>(4);
        proposal.byStrategy().forEach((name, all) -> proposals.put(name, toInteger(all[row])));
        return proposals;
    }

    private static Endpoint endpoint(
            Member member, int weight, Map<String, Integer> proposals, double ramp, int proven) {
        return new Endpoint(
                member.address(),
                member.hostname(),
                member.zone(),
                member.labels(),
                weight,
                member.state(),
                proposals,
                ramp,
                proven,
                member.instance(),
                member.saidGoodbye(),
                member.reportedLabels());
    }
}
