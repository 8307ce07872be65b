package io.evenkeel.control.split;

import com.google.common.collect.Maps;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.Shares;
import io.evenkeel.api.SplitSettings;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.pools.Pool;
import io.evenkeel.control.pools.PoolLoad;
import io.evenkeel.control.pools.SlowStart;
import io.evenkeel.proto.v1.pools.SplitStatus;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Decides each side's share of the traffic, and scales its weights to that. Without a split it does nothing.
 *
 * <p>A side has the share that the settings give it, unless it is cut, too small or warming up. What it gives up goes to the
 * rest, then to the other sides that are meant to have traffic, and last to a rest that is meant to have none.
 */
public final class Split {
    private static final double NEGLIGIBLE = 1e-9;
    private static final double DECIMALS = 1e8;

    /** A side is held back when it lacks more than this part of its share. */
    static final double SHORTFALL = 0.02;

    private final SortedMap<String, Side> sides = new TreeMap<>();

    private @Nullable SplitSettings settings;
    private CostComparison costs = new CostComparison();

    /** Carries on from the last owner's table, whose rows must be the members. Call {@link #follow} next. */
    public Split(@Nullable RoutingTable published, List<Member> members) {
        SplitSettings last =
                published == null ? null : published.clients().split().orElse(null);
        if (published == null || last == null) {
            return;
        }
        settings = last;
        bySide(last, members).forEach((value, some) -> {
            Shares.Side stored = published.shares().sides().get(value);
            List<Member> serving = some.stream()
                    .filter(member -> member.state() != Endpoint.State.DRAINING)
                    .toList();
            if (stored != null) {
                Side side = new Side(value, some, stored.share() / Math.max(1, serving.size()));
                side.cutBecause = stored.cutBecause();
                // Only a measured load lifts a hold, so there must be none where something else explains the shortfall.
                if (!side.isCut()
                        && serving.stream().anyMatch(member -> member.ramp() >= 1)
                        && stored.share() < (1 - SHORTFALL) * last.share(value)) {
                    side.limit.holdAtPresent();
                }
                sides.put(value, side);
            }
        });
    }

    /**
     * Follows the settings and the members.
     *
     * @param pools one for each side that has members in rotation
     * @param weight a member's weight in the table; 0 if it has none
     */
    public void follow(
            ServiceConfig config, List<Member> members, List<Pool> pools, ToDoubleFunction<Member> weight, long now) {
        SplitSettings next = config.clients().split().orElse(null);
        if (next == null || settings == null || !next.label().equals(settings.label())) {
            sides.clear();
            costs = new CostComparison();
        } else if (!next.equals(settings)) {
            sides.values().forEach(Side::pardon);
        }
        settings = next;
        if (next == null) {
            return;
        }
        Map<String, Set<Member>> present = bySide(next, members);
        Map<String, Pool> serving = Maps.uniqueIndex(pools, Pool::side);
        double total = members.stream().mapToDouble(weight).sum();
        boolean anyNew = !sides.keySet().containsAll(present.keySet());
        sides.keySet().retainAll(present.keySet());
        present.forEach((value, some) -> {
            Side side = sides.computeIfAbsent(
                    value,
                    same -> new Side(
                            value,
                            some,
                            some.stream().mapToDouble(weight).average().orElse(0) / Math.max(1, total)));
            side.follow(some);
            side.pool = serving.getOrDefault(value, Pool.empty(value));
        });
        if (anyNew) {
            measure(config, weight, now);
        }
    }

    /** Takes a round's readings. */
    public void step(ServiceConfig config, ToDoubleFunction<Member> weight, long now) {
        measure(config, weight, now);
        for (Side side : sides.values()) {
            side.averages.add(side.pool.members());
            if (!side.isRest()) {
                side.judge(
                        select(other -> other != side && !other.isCut()).stream()
                                .flatMap(other -> other.pool.members().stream())
                                .toList(),
                        config.interval().toNanos());
            }
        }
        baseline().ifPresent(baseline -> costs.learn(baseline, sides.values()));
    }

    /** Decides the shares, and scales each side's weights, in place, to its own. Their mean stays 1. */
    public void scale(double[] weights, long now) {
        SplitSettings given = settings;
        List<Side> serving = select(side -> true);
        if (given == null || serving.isEmpty()) {
            return;
        }
        Predicate<Side> isDue = side -> !side.isCut() && given.share(side.value) > 0;
        double warmthOfRest = select(isDue.and(Side::isRest)).stream()
                .mapToDouble(side -> SlowStart.warmest(side.pool))
                .sum();
        for (Side side : sides.values()) {
            double due = side.allowed(given)
                    * (warmthOfRest > 0 ? Math.min(1, SlowStart.warmest(side.pool) / warmthOfRest) : 1);
            side.share = Math.min(due, side.limit.of(side.pool.size()));
        }
        fill(select(isDue.and(Side::isRest)), side -> 1);
        fill(select(isDue), side -> given.share(side.value));
        fill(select(Side::isRest), side -> 1);
        // All are full, so those that may have traffic share the excess.
        List<Side> last = select(isDue.or(Side::isRest));
        last = last.isEmpty() ? serving : last;
        boolean byShares = last.stream().anyMatch(side -> side.share > 0);
        give(last, side -> byShares ? side.share : side.pool.size(), side -> 1);

        for (Side side : serving) {
            side.tooSmall = side.share < (1 - SHORTFALL) * side.allowed(given)
                    && side.room() < NEGLIGIBLE
                    && (side.tooSmall || side.limit.isReached(side.load));
            side.limit.given(side.share / side.pool.size(), now);
            double total = Arrays.stream(side.pool.rows())
                    .mapToDouble(row -> weights[row])
                    .sum();
            for (int row : side.pool.rows()) {
                weights[row] *= side.share * weights.length / total;
            }
        }
    }

    /** The last plan, as a table has it but for the spill. */
    public Map<String, Shares.Side> planned() {
        return Maps.transformValues(
                sides,
                side -> new Shares.Side(Math.round(side.share * DECIMALS) / DECIMALS, side.cutBecause, Map.of()));
    }

    /** Empty without a split. */
    public Optional<SplitStatus> status(ServiceConfig config) {
        return Optional.ofNullable(settings)
                .map(given -> SideReports.of(
                        given, config.metrics(), sides, baseline().orElse(null), costs));
    }

    /** The side that the others are compared with: the rest, or if that has no endpoints, the side with the largest share. */
    private Optional<Side> baseline() {
        return select(side -> true).stream()
                .reduce((one, other) -> one.isRest() || one.share >= other.share ? one : other);
    }

    /** With no figure at all, as when the reports' path is broken, the limits stand. */
    private void measure(ServiceConfig config, ToDoubleFunction<Member> weight, long now) {
        double work = 0;
        for (Side side : sides.values()) {
            side.load = PoolLoad.of(side.pool.members(), weight, config, now);
            work += side.load.isKnown() ? side.load.load() * side.load.endpoints() : 0;
        }
        for (Side side : work > 0 ? select(side -> true) : List.<Side>of()) {
            side.limit.learn(side.load, work, now);
        }
    }

    /** Gives what is left to these sides, up to their limits. Each pass places all of it, or fills one of them. */
    private void fill(List<Side> takers, ToDoubleFunction<Side> claim) {
        for (int pass = 0; pass < takers.size(); pass++) {
            give(takers.stream().filter(side -> side.room() > NEGLIGIBLE).toList(), claim, Side::room);
        }
    }

    private void give(List<Side> takers, ToDoubleFunction<Side> claim, ToDoubleFunction<Side> most) {
        double left =
                1 - sides.values().stream().mapToDouble(side -> side.share).sum();
        double claims = takers.stream().mapToDouble(claim).sum();
        for (Side side : left > NEGLIGIBLE ? takers : List.<Side>of()) {
            side.share += Math.min(most.applyAsDouble(side), left * claim.applyAsDouble(side) / claims);
        }
    }

    /** Among those that have members in rotation. */
    private List<Side> select(Predicate<Side> wanted) {
        return sides.values().stream()
                .filter(side -> side.pool.size() > 0 && wanted.test(side))
                .toList();
    }

    private static Map<String, Set<Member>> bySide(SplitSettings settings, List<Member> members) {
        return members.stream()
                .collect(Collectors.groupingBy(member -> settings.sideOf(member.labels()), Collectors.toSet()));
    }
}
