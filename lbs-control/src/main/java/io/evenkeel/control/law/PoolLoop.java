package io.evenkeel.control.law;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Figure;
import io.evenkeel.api.Suspicion;
import io.evenkeel.control.checkpoint.PoolLoopState;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.membership.PerMember;
import io.evenkeel.control.pools.Pool;
import io.evenkeel.control.signals.Baseline;
import io.evenkeel.control.signals.Signal;
import io.evenkeel.control.statistics.Sample;
import io.evenkeel.control.statistics.Weights;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Levels one pool: it finds the load that every endpoint should have, steps each towards it, and keeps their mean at 1. */
final class PoolLoop {
    private static final double LEAST_LOAD = 1e-6;

    /** The part of a drift of the weights' scale that a round takes back. */
    private static final double DRIFT_CORRECTION = 0.3;

    private static final int ROUNDS_TO_LEVEL = 24;

    /** A load that varies by more than this comes from a few heavy requests, and merely takes long to level. */
    private static final double MOST_NOISE_OF_UPKEEP = 0.12;

    private final PerMember<EndpointLoop> endpoints = new PerMember<>();
    private final HostMemory memory;
    private final Demand demand;
    private List<Member> members = List.of();
    private @Nullable Probe probe;
    private boolean holding;
    private long rounds;

    /** The last one, in the unit of the figures themselves, so that it stays put while demand does. */
    private double absoluteSetPoint = Double.NaN;

    /** A pool that is split from another has seen that one's peak. */
    PoolLoop(@Nullable PoolLoop parent) {
        memory = new HostMemory();
        demand = parent == null ? new Demand() : new Demand(parent.demand.snapshot());
    }

    PoolLoop(Pool pool, PoolLoopState state) {
        members = pool.members();
        endpoints.set(
                members,
                IntStream.range(0, state.getEndpointsCount())
                        .mapToObj(i -> new EndpointLoop(members.get(i), state.getEndpoints(i)))
                        .toList());
        memory = new HostMemory(state.getDepartedList());
        demand = new Demand(state.getDemand());
        absoluteSetPoint = state.getSetPoint();
        rounds = state.getRounds();
    }

    boolean has(Pool pool) {
        return pool.members().equals(members);
    }

    /** What is known of each member, on a scale whose equal share is 0. */
    Map<Member, Learned> learned() {
        double equal = EndpointLoop.meanWeight(endpoints.states());
        return endpoints.states().stream()
                .collect(Collectors.toMap(
                        endpoint -> endpoint.member,
                        endpoint -> endpoint.learned().shifted(-equal)));
    }

    /**
     * Follows the pool's members.
     *
     * @param weights give the share of a newcomer that nothing is known of
     * @param brought what other pools have {@link #learned} of members that come from there
     */
    void follow(Pool pool, double[] weights, Map<Member, Learned> brought) {
        if (has(pool)) {
            return;
        }
        members = pool.members();
        Map<Member, Double> shares = new HashMap<>();
        for (int i = 0; i < pool.size(); i++) {
            shares.put(members.get(i), weights[pool.rows()[i]]);
        }
        List<EndpointLoop> staying = new ArrayList<>();
        for (EndpointLoop endpoint : endpoints.states()) {
            if (shares.containsKey(endpoint.member)) {
                staying.add(endpoint);
            } else {
                memory.remember(endpoint.learned(), rounds);
            }
        }
        double equal = staying.isEmpty() ? 0 : EndpointLoop.meanWeight(staying);
        Function<Member, Optional<Learned>> known = memory.recall(Lists.transform(staying, EndpointLoop::learned));
        endpoints.of(
                members,
                member -> new EndpointLoop(
                        member,
                        Optional.ofNullable(brought.get(member))
                                .map(learned -> learned.shifted(equal))
                                .or(() -> known.apply(member))
                                .orElseGet(() -> unknown(member, requireNonNull(shares.get(member)), equal))));
    }

    /** {@code share} is the part of the published weights that this law sets. */
    void step(Pool pool, Fleet fleet, List<Signal> signals, Baseline baseline, boolean quiet, double share) {
        List<EndpointLoop> all = endpoints.states();
        for (int i = 0; i < all.size(); i++) {
            all.get(i).beginRound(signals.get(pool.rows()[i]), fleet.warmth()[pool.rows()[i]]);
        }
        List<EndpointLoop> measured =
                all.stream().filter(endpoint -> endpoint.signal().isMeasured()).toList();
        if (measured.stream().noneMatch(endpoint -> endpoint.signal().isFresh())) {
            return;
        }
        memory.forget(++rounds);
        ReferenceGroup group = new ReferenceGroup(measured);
        boolean byFraction = baseline.fraction() > 0;
        LoadRegime regime =
                byFraction ? regime(baseline.fraction(), group, quiet, share, fleet.noise()) : regimeOfRequests(quiet);
        holding = regime.holding();

        double unit =
                Math.log(byFraction ? baseline.fraction() : baseline.typical().value(Figure.INFLIGHT));
        double setPoint = group.setPoint(regime, absoluteSetPoint - unit, fleet.noise());
        double equal = EndpointLoop.meanWeight(all);
        PoolTarget standard =
                new PoolTarget(setPoint, equal, group.meanWeight(), slowStartExtra(equal), fleet.noise(), regime);
        long shed = measured.stream().filter(EndpointLoop::isShed).count();
        for (EndpointLoop endpoint : all) {
            boolean was = endpoint.isShed();
            // If most seem to do no work, the fault is more likely in the measuring.
            endpoint.step(standard, 2 * (shed + 1) <= measured.size());
            shed += endpoint.isShed() && !was ? 1 : 0;
        }
        double drift = holding ? 0 : DRIFT_CORRECTION * group.drift();
        absoluteSetPoint = setPoint + unit - drift;
        keepWithinBounds(equal, drift);
        if (ignoresWeights(measured, fleet.noise()) && demand.doubt()) {
            // It was upkeep that it levelled, so it starts again from equal weights.
            all.replaceAll(
                    endpoint -> new EndpointLoop(endpoint.member, Learned.of(endpoint.member, equal, Double.NaN)));
        }
    }

    /** Writes its members' shares. */
    void write(Pool pool, double share, double[] weights) {
        List<EndpointLoop> all = endpoints.states();
        double[] shares = new double[all.size()];
        Arrays.setAll(
                shares, i -> Math.exp(all.get(i).weight() + (probe == null ? 0 : probe.offset(all.get(i), share))));
        Weights.normaliseWithinBounds(shares);
        for (int i = 0; i < shares.length; i++) {
            weights[pool.rows()[i]] = shares[i];
        }
    }

    /** Writes the share that each member has proven, or NaN. */
    void writeProven(Pool pool, double[] proven) {
        List<EndpointLoop> all = endpoints.states();
        double equal = EndpointLoop.meanWeight(all);
        for (int i = 0; i < all.size(); i++) {
            proven[pool.rows()[i]] = Math.exp(all.get(i).proven() - equal);
        }
    }

    PerMember<EndpointLoop> endpoints() {
        return endpoints;
    }

    /** Why it is not levelling the load; null if it is. */
    @Nullable
    String holding() {
        if (probe != null) {
            return "load is light, so a few are being lowered to see whether it follows them";
        }
        return holding ? Pid.TOO_LITTLE_TRAFFIC : null;
    }

    PoolLoopState snapshot() {
        return PoolLoopState.newBuilder()
                .addAllEndpoints(Lists.transform(endpoints.states(), EndpointLoop::snapshot))
                .addAllDeparted(memory.snapshot())
                .setDemand(demand.snapshot())
                .setSetPoint(absoluteSetPoint)
                .setRounds(rounds)
                .build();
    }

    /** Runs a probe for as long as one is wanted. */
    private LoadRegime regime(double baseline, ReferenceGroup group, boolean quiet, double share, double noise) {
        List<EndpointLoop> all = endpoints.states();
        double load = Math.max(LEAST_LOAD, baseline * group.meanLoad());
        LoadRegime regime =
                demand.observe(load, baseline * group.loadOnceLevel(), noise / Math.sqrt(all.size()), quiet);
        boolean levelled = 2 * neverLevel(all) < all.size();
        boolean wanted = !quiet && all.size() > 1 && demand.wantsProbe(regime, levelled);
        if (!wanted || share == 0) {
            probe = null;
            // A dry run cannot probe. It shows what would level the present load, and keeps none of it as fact.
            return wanted ? LoadRegime.plain(load, LoadRegime.Trust.FOR_NOW) : regime;
        }
        if (probe == null || !probe.isIntact(all)) {
            probe = new Probe(all);
        } else {
            probe.observe(load, regime.upkeep(), noise).ifPresent(upkeep -> {
                demand.measured(upkeep);
                probe = null;
            });
        }
        return LoadRegime.plain(load, LoadRegime.Trust.NONE);
    }

    /** One endpoint whose load does not follow its weight may be sick. If many cannot be levelled either, none follows. */
    private boolean ignoresWeights(List<EndpointLoop> measured, double noise) {
        return rounds > ROUNDS_TO_LEVEL
                && noise < MOST_NOISE_OF_UPKEEP
                && measured.stream().anyMatch(endpoint -> endpoint.suspicion() == Suspicion.UNRESPONSIVE)
                && neverLevel(measured) > Math.max(1, measured.size() / 10);
    }

    private static long neverLevel(List<EndpointLoop> endpoints) {
        return endpoints.stream()
                .filter(endpoint -> Double.isNaN(endpoint.proven()))
                .count();
    }

    /** Requests in flight have no upkeep in them. */
    private LoadRegime regimeOfRequests(boolean quiet) {
        probe = null;
        return LoadRegime.plain(Double.NaN, quiet ? LoadRegime.Trust.NONE : LoadRegime.Trust.FULL);
    }

    private double slowStartExtra(double equal) {
        List<EndpointLoop> all = endpoints.states();
        if (all.stream().allMatch(endpoint -> endpoint.warmth() == 1)) {
            return 1;
        }
        return 1
                / Sample.of(all, endpoint -> Math.exp(endpoint.weight() - equal) * endpoint.warmth())
                        .mean();
    }

    private void keepWithinBounds(double equal, double drift) {
        List<EndpointLoop> all = endpoints.states();
        double[] shares = new double[all.size()];
        double[] least = new double[all.size()];
        double[] most = new double[all.size()];
        for (int i = 0; i < shares.length; i++) {
            shares[i] = Math.exp(all.get(i).weight() - equal);
            least[i] = all.get(i).leastShare();
            most[i] = all.get(i).mostShare();
        }
        double scale = Weights.fit(shares, least, most);
        // Those that no bound holds keep their weights.
        boolean anyFree = IntStream.range(0, shares.length).anyMatch(i -> shares[i] > least[i] && shares[i] < most[i]);
        double nextEqual = equal - (anyFree ? Math.log(scale) : 0) - drift;
        for (int i = 0; i < shares.length; i++) {
            all.get(i).endRound(shares[i], nextEqual);
        }
    }

    /** A previous owner's table may say what it had proven. */
    private static Learned unknown(Member member, double share, double equal) {
        Endpoint row = member.inherited();
        double proven = row == null || row.provenWeight() == 0
                ? Double.NaN
                : (double) row.provenWeight() / Endpoint.MEAN_WEIGHT;
        return Learned.of(member, equal + Math.log(share), equal + Math.log(proven));
    }
}
