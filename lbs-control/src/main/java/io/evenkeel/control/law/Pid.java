package io.evenkeel.control.law;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Explanation;
import io.evenkeel.api.Suspicion;
import io.evenkeel.control.checkpoint.LawState;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.pools.Pool;
import io.evenkeel.control.signals.RoundSignals;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The {@code pid} strategy: a {@link PoolLoop} for each pool, whose weights have a mean of 1. */
public final class Pid implements Law {
    public static final String TOO_LITTLE_TRAFFIC = "too little traffic to learn from";

    private final Map<String, PoolLoop> loops = new TreeMap<>();

    /**
     * What the law last did with an endpoint.
     *
     * @param step null if its controller has taken none
     */
    public record Decision(
            Explanation.@Nullable Step step,
            Bound bound,
            @Nullable Suspicion suspicion) {}

    @Override
    public void weigh(Fleet fleet, double share, double[] weights) {
        follow(fleet.pools(), weights);
        RoundSignals survey = fleet.survey();
        for (int p = 0; p < fleet.pools().size(); p++) {
            Pool pool = fleet.pools().get(p);
            PoolLoop loop = requireNonNull(loops.get(pool.name()));
            if (survey != null) {
                loop.step(
                        pool,
                        fleet,
                        survey.signals(),
                        survey.baselines().get(p),
                        survey.quiet().get(p),
                        share);
            }
            loop.write(pool, share, weights);
        }
    }

    /**
     * Members change pools when clients begin or cease to ask for a shard. A part of one pool keeps all that was learned
     * there. Weights from different pools cannot be compared, so where those mix, only suspects bring theirs.
     */
    private void follow(List<Pool> pools, double[] weights) {
        if (pools.size() == loops.size()
                && pools.stream()
                        .allMatch(pool -> loops.containsKey(pool.name())
                                && loops.get(pool.name()).has(pool))) {
            return;
        }
        Map<Member, PoolLoop> homes = new HashMap<>();
        Map<Member, Learned> learned = new HashMap<>();
        for (PoolLoop loop : loops.values()) {
            learned.putAll(loop.learned());
            loop.endpoints().states().forEach(endpoint -> homes.put(endpoint.member, loop));
        }
        loops.keySet().retainAll(pools.stream().map(Pool::name).collect(Collectors.toSet()));
        for (Pool pool : pools) {
            List<PoolLoop> sources = pool.members().stream()
                    .map(homes::get)
                    .filter(Objects::nonNull)
                    .distinct()
                    .toList();
            PoolLoop parent = sources.size() == 1 ? sources.get(0) : null;
            loops.computeIfAbsent(pool.name(), name -> new PoolLoop(parent))
                    .follow(
                            pool,
                            weights,
                            Maps.filterValues(learned, known -> parent != null || known.heldShare() > 0));
        }
    }

    /** By row, the share that each member has shown it can bear; NaN where that is not known. */
    public double[] proven(List<Pool> pools, int rows) {
        double[] proven = new double[rows];
        pools.forEach(pool -> requireNonNull(loops.get(pool.name())).writeProven(pool, proven));
        return proven;
    }

    public Optional<Decision> decision(Pool pool, Member member) {
        return Optional.ofNullable(loops.get(pool.name()))
                .map(loop -> loop.endpoints().get(member))
                .map(EndpointLoop::decision);
    }

    public Map<Address, Suspicion> suspects() {
        Map<Address, Suspicion> suspects = new HashMap<>();
        for (PoolLoop loop : loops.values()) {
            for (EndpointLoop endpoint : loop.endpoints().states()) {
                Suspicion suspicion = endpoint.suspicion();
                if (suspicion != null && endpoint.member.state() != Endpoint.State.SILENT) {
                    suspects.put(endpoint.member.address(), suspicion);
                }
            }
        }
        return suspects;
    }

    /** Why a pool's load is not being levelled; empty if it is. */
    public Optional<String> holding(Pool pool) {
        return Optional.ofNullable(loops.get(pool.name())).map(PoolLoop::holding);
    }

    @Override
    public LawState snapshot() {
        return LawState.newBuilder()
                .putAllPid(Maps.transformValues(loops, PoolLoop::snapshot))
                .build();
    }

    @Override
    public void restore(LawState state, List<Member> rotation, List<Pool> pools) {
        pools.forEach(pool -> loops.put(pool.name(), new PoolLoop(pool, state.getPidOrThrow(pool.name()))));
    }
}
