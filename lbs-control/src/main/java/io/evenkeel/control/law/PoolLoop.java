package io.evenkeel.control.law;

import static com.google.common.primitives.Doubles.constrainToRange;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.evenkeel.api.Endpoint;
import io.evenkeel.control.checkpoint.PoolLoopState;
import io.evenkeel.control.law.HostMemory.Learned;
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
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Levels one pool: it finds the load that every endpoint should have, steps each towards it, and keeps their mean at 1. */
final class PoolLoop {

    private static final double LEAST_LOAD = 1e-6;

    /** Loads within this many noise widths of each other are alike. */
    private static final double ALIKE = 3;

    /** The part of a drift of the weights' scale that a round takes back. */
    private static final double DRIFT_CORRECTION = 0.3;

    /**
     * What a round measures each endpoint against.
     *
     * @param setPoint the {@linkplain EndpointLoop#expectedLoad load} that each should have
     * @param equal the weight that is an equal share
     * @param typical the mean weight of those that are well
     * @param extra the factor by which slow start raises the shares of the warm
     */
    record Standard(double setPoint, double equal, double typical, double extra, double noise, Regime regime) {}

    private final PerMember<EndpointLoop> endpoints = new PerMember<>();
    private final HostMemory memory;
    private final Demand demand;
    private List<Member> members = List.of();
    private @Nullable Probe probe;
    private boolean holding;
    private long rounds;

    /** The last one, in the unit of the figures themselves, so that it stays put while demand does. */
    private double absoluteSetPoint = Double.NaN;

    PoolLoop() {
        memory = new HostMemory();
        demand = new Demand();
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

    /** Follows the pool's members. Of a newcomer that nothing is known of, {@code weights} gives the share. */
    void seat(Pool pool, double[] weights) {
        if (pool.members().equals(members)) {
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
        double equal = staying.isEmpty() ? 0 : equal(staying);
        Function<Member, Optional<Learned>> known = memory.recall(Lists.transform(staying, EndpointLoop::learned));
        endpoints.of(
                members,
                member -> known.apply(member)
                        .map(learned -> new EndpointLoop(
                                member,
                                learned.usual(),
                                new Ceiling(learned.proven(), learned.heldShare()),
                                new Upkeep(learned.upkeep())))
                        .orElseGet(() -> new EndpointLoop(
                                member,
                                equal + Math.log(requireNonNull(shares.get(member))),
                                new Ceiling(equal + inheritedProof(member), 0),
                                new Upkeep())));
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
        List<EndpointLoop> well = best(measured, endpoint -> Math.max(1, endpoint.unfitness()));
        List<EndpointLoop> fittest = best(well, EndpointLoop::unfitness);

        double mean = meanLoad(well);
        double load = baseline.fraction() > 0 ? Math.max(LEAST_LOAD, baseline.fraction() * mean) : Double.NaN;
        Regime regime = regime(load, load * onceLevel(well) / mean, quiet, share, fleet.noise());
        holding = regime.holding();
        double unit =
                Math.log(load > 0 ? baseline.fraction() : baseline.typical().inflight());
        double setPoint = setPoint(
                Sample.of(fittest, endpoint -> endpoint.expectedLoad(regime)), absoluteSetPoint - unit, fleet.noise());
        absoluteSetPoint = setPoint + unit;

        Standard standard = new Standard(setPoint, equal(all), equal(well), slowStartExtra(all), fleet.noise(), regime);
        long shed = measured.stream().filter(EndpointLoop::isShed).count();
        for (EndpointLoop endpoint : all) {
            // If most seem to do no work, the fault is more likely in the measuring.
            boolean was = endpoint.isShed();
            endpoint.step(standard, 2 * (shed + 1) <= measured.size());
            shed += endpoint.isShed() && !was ? 1 : 0;
        }
        double drift = holding ? 0 : DRIFT_CORRECTION * drift(measured);
        absoluteSetPoint -= drift;
        keepWithinBounds(all, drift);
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
        double equal = equal(all);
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
            return "load is light, so they are being varied by 10% to see whether it follows them";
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
    private Regime regime(double load, double levelLoad, boolean quiet, double share, double noise) {
        if (!(load > 0)) {
            probe = null;
            return Regime.plain(load, quiet ? Regime.Trust.NONE : Regime.Trust.FULL);
        }
        List<EndpointLoop> all = endpoints.states();
        Regime regime = demand.observe(load, levelLoad, quiet);
        boolean levelled = 2
                        * all.stream()
                                .filter(endpoint -> Double.isNaN(endpoint.proven()))
                                .count()
                < all.size();
        if (quiet || all.size() < 2 || !demand.wantsProbe(regime, levelled)) {
            probe = null;
            return regime;
        }
        if (share == 0) {
            // A dry run cannot probe. It shows what would level the present load, and keeps none of it as fact.
            probe = null;
            return Regime.plain(load, Regime.Trust.FOR_NOW);
        }
        if (probe == null || !probe.isIntact(all)) {
            probe = new Probe(all);
        } else {
            probe.observe(load, regime.upkeep(), noise).ifPresent(upkeep -> {
                demand.measured(upkeep);
                probe = null;
            });
        }
        return Regime.plain(load, Regime.Trust.NONE);
    }

    /**
     * The mean of the loads around the median. But where the pool has split, those that are as they were are the standard: if
     * the others fell, a quarter is enough, since most of a pool falling sick must not make the rest look slow.
     */
    private static double setPoint(Sample loads, double previous, double noise) {
        Sample unchanged = loads.near(previous, ALIKE * noise);
        double median = loads.median();
        Sample central = loads.near(median, ALIKE * noise);
        boolean split = central.size() == 0 || Math.abs(median - previous) > 2 * ALIKE * noise;
        if (split && (median < previous ? 4 : 2) * unchanged.size() >= loads.size()) {
            return unchanged.mean();
        }
        return central.size() > 0 ? central.mean() : median;
    }

    /** Relative to the baseline. A wrong reporter counts as no more than three times the median. */
    private static double meanLoad(List<EndpointLoop> endpoints) {
        Sample loads =
                Sample.of(endpoints, endpoint -> Math.exp(endpoint.signal().busy()));
        return loads.winsorizedMean(2 * loads.median());
    }

    /** The load that they will have once they are level, relative to the baseline. */
    private static double onceLevel(List<EndpointLoop> endpoints) {
        double shares = 0;
        double capacity = 0;
        for (EndpointLoop endpoint : endpoints) {
            double share = Math.exp(endpoint.signal().under());
            shares += share;
            capacity += share / Math.exp(endpoint.signal().busy());
        }
        return shares / capacity;
    }

    /** How many times their weight's worth of traffic the warm get, while slow start holds others back. */
    private static double slowStartExtra(List<EndpointLoop> all) {
        if (all.stream().allMatch(endpoint -> endpoint.warmth() == 1)) {
            return 1;
        }
        return Math.exp(equal(all))
                / Sample.of(all, endpoint -> Math.exp(endpoint.weight()) * endpoint.warmth())
                        .mean();
    }

    /** How far the weights' scale has moved from that of the proven weights, if over two thirds of the pool agree that it has. */
    private static double drift(List<EndpointLoop> measured) {
        Sample gains = Sample.of(
                measured, endpoint -> endpoint.unfitness() <= 1 ? endpoint.weight() - endpoint.proven() : Double.NaN);
        return gains.size() == 0
                ? 0
                : constrainToRange(0, gains.quantile(0.34), Math.max(gains.quantile(0.34), gains.quantile(0.66)));
    }

    private static void keepWithinBounds(List<EndpointLoop> all, double drift) {
        double equal = equal(all);
        double[] shares = all.stream()
                .mapToDouble(endpoint -> Math.exp(endpoint.weight() - equal))
                .toArray();
        double scale = Weights.fit(
                shares,
                all.stream().mapToDouble(EndpointLoop::leastShare).toArray(),
                all.stream().mapToDouble(EndpointLoop::mostShare).toArray());
        boolean anyFree = IntStream.range(0, shares.length)
                .anyMatch(i -> shares[i] > all.get(i).leastShare()
                        && shares[i] < all.get(i).mostShare());
        // Those that no bound holds keep their weights.
        double nextEqual = equal - (anyFree ? Math.log(scale) : 0) - drift;
        for (int i = 0; i < shares.length; i++) {
            all.get(i).settle(shares[i], nextEqual);
        }
    }

    private static List<EndpointLoop> best(List<EndpointLoop> endpoints, ToIntFunction<EndpointLoop> rank) {
        int best = endpoints.stream().mapToInt(rank).min().orElseThrow();
        return endpoints.stream()
                .filter(endpoint -> rank.applyAsInt(endpoint) == best)
                .toList();
    }

    private static double equal(List<EndpointLoop> endpoints) {
        return Math.log(
                Sample.of(endpoints, endpoint -> Math.exp(endpoint.weight())).mean());
    }

    /** The log of the share that the previous owner had seen it prove, or NaN. */
    private static double inheritedProof(Member member) {
        Endpoint row = member.inherited();
        return row == null || row.provenWeight() == 0
                ? Double.NaN
                : Math.log((double) row.provenWeight() / Endpoint.MEAN_WEIGHT);
    }
}
