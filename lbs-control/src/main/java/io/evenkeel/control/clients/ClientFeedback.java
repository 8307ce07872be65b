package io.evenkeel.control.clients;

import com.google.common.collect.Lists;
import io.evenkeel.api.Calls;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Figure;
import io.evenkeel.api.Metric;
import io.evenkeel.control.checkpoint.CallLimitState;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.membership.PerMember;
import io.evenkeel.control.pools.Pool;
import io.evenkeel.control.signals.RoundSignals;
import io.evenkeel.control.signals.Signal;
import io.evenkeel.control.signals.Signal.Health;
import io.evenkeel.control.signals.Signals;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToDoubleFunction;

/**
 * Keeps a {@link CallLimit} for each member in rotation, and tells the law what clients know of it.
 *
 * <p>Only rates are compared, so it does not matter how many clients report. No client is believed against the others: an
 * endpoint is as sick as it looks with any one client left out, if the rest have called it.
 */
public final class ClientFeedback {
    /** A table's weight this far below its strategies' was cut. Less may be rounding. */
    private static final double INHERITED_CUT = 0.9;

    /** Requests at work are in flight, so clients that count under this many for each unit of load see only a part of them. */
    private static final double LEAST_INFLIGHT = 0.5;

    private final PerMember<CallLimit> limits = new PerMember<>();

    /**
     * What clients hold against an endpoint.
     *
     * @param fraction of its weight that it is left
     * @param harm the fraction of calls that it now fails or leaves waiting, beyond its pool; 0 while it recovers
     */
    public record Verdict(double fraction, double harm) {}

    /** Starts with no cut. */
    public ClientFeedback() {}

    /** Carries on from the last owner's table, where a cut shows as a weight below what the strategies propose. */
    public ClientFeedback(List<Member> rotation, List<Pool> pools, Map<String, Double> strategy, double[] warmth) {
        CallLimit[] inherited = new CallLimit[rotation.size()];
        for (Pool pool : pools) {
            double[] given = Arrays.stream(pool.rows())
                    .mapToDouble(row -> weightOverProposal(rotation.get(row), strategy) / warmth[row])
                    .toArray();
            double whole = Arrays.stream(given).filter(Double::isFinite).max().orElse(1);
            for (int i = 0; i < given.length; i++) {
                inherited[pool.rows()[i]] = new CallLimit(given[i] < INHERITED_CUT * whole ? given[i] / whole : 1);
            }
        }
        limits.set(rotation, List.of(inherited));
    }

    public ClientFeedback(List<Member> rotation, List<CallLimitState> state) {
        limits.set(rotation, Lists.transform(state, CallLimit::new));
    }

    /**
     * Takes a round's calls, and returns whether any limit may have moved.
     *
     * @param published by row, the log of the weight in the table
     * @param ownPenalty what a member already loses for the failures that it reports itself
     */
    public boolean step(
            List<Member> rotation, List<Pool> pools, double[] published, ToDoubleFunction<Member> ownPenalty) {
        List<CallLimit> all = of(rotation);
        boolean wasCut = all.stream().anyMatch(CallLimit::isCut);
        for (Pool pool : pools) {
            List<CallLimit> some = Arrays.stream(pool.rows()).mapToObj(all::get).toList();
            if (pool.members().stream()
                    .anyMatch(member -> !member.evidence().calls().news().isEmpty())) {
                step(pool, some, published, ownPenalty);
            } else if (pool.members().stream()
                    .allMatch(member -> member.evidence().calls().figures().isEmpty())) {
                some.forEach(CallLimit::relax);
            }
        }
        return wasCut || all.stream().anyMatch(CallLimit::isCut);
    }

    /**
     * Lowers the fraction of its weight that each member may have, by row and in place.
     *
     * @param part how much of the weights is for measurements to decide, from 0 to 1
     */
    public void limit(List<Member> rotation, double part, double[] allowed) {
        List<CallLimit> all = of(rotation);
        for (int row = 0; row < allowed.length; row++) {
            allowed[row] *= all.get(row).isCut() ? 1 - part * (1 - all.get(row).fraction()) : 1;
        }
    }

    /** Fills in what members do not say of their failures and their requests in flight. */
    public RoundSignals complete(RoundSignals own, List<Member> rotation, List<Pool> pools, Set<Metric> metrics) {
        List<CallLimit> all = of(rotation);
        if (all.stream().noneMatch(limit -> limit.isCut() || limit.isSeenToAnswer())) {
            return own;
        }
        List<Signal> signals = new ArrayList<>(own.signals());
        for (Pool pool : pools) {
            boolean seesQueues = metrics.contains(Metric.INFLIGHT)
                    && sum(pool, ClientFeedback::inflight)
                            >= LEAST_INFLIGHT * sum(pool, member -> load(member, metrics));
            for (int row : pool.rows()) {
                Member member = rotation.get(row);
                Signal signal = signals.get(row);
                if (signal.isMeasured() && all.get(row).isCut()) {
                    signals.set(row, signal.with(Health.FAILING, signal.queueing()));
                } else if (signal.isMeasured()
                        && signal.health() == Health.UNKNOWN
                        && all.get(row).isSeenToAnswer()) {
                    // One instant's count is often zero, which has no logarithm.
                    double queueing = Math.log(inflight(member) / load(member, metrics) + LEAST_INFLIGHT);
                    signals.set(
                            row,
                            signal.with(Health.USUAL, seesQueues && Double.isFinite(queueing) ? queueing : Double.NaN));
                }
            }
        }
        return new RoundSignals(signals, own.baselines(), own.quiet());
    }

    /** Empty unless its weight is cut. */
    public Optional<Verdict> verdict(Member member) {
        return Optional.ofNullable(limits.get(member))
                .filter(CallLimit::isCut)
                .map(limit -> new Verdict(limit.fraction(), limit.harm()));
    }

    /** By row, each member's recent calls, as far as no single client can make them look worse. */
    public List<Calls> calls(List<Member> rotation) {
        return Lists.transform(of(rotation), limit -> limit.history.undisputed());
    }

    public List<CallLimitState> snapshot(List<Member> rotation) {
        return Lists.transform(of(rotation), CallLimit::snapshot);
    }

    private List<CallLimit> of(List<Member> rotation) {
        return limits.of(rotation, member -> new CallLimit(1));
    }

    private static void step(
            Pool pool, List<CallLimit> limits, double[] published, ToDoubleFunction<Member> ownPenalty) {
        for (int i = 0; i < pool.size(); i++) {
            limits.get(i).history.add(pool.members().get(i).evidence().calls().news());
        }
        CallBaseline ofAll = new CallBaseline(limits, client -> true);
        Map<Long, CallBaseline> withoutOne = new HashMap<>();
        double[] shares = Arrays.stream(pool.rows())
                .mapToDouble(row -> Math.exp(published[row]))
                .toArray();
        double[] harms = new double[pool.size()];
        for (int i = 0; i < pool.size(); i++) {
            CallHistory history = limits.get(i).history;
            // A lone failure is no news, unless it is all that a sick endpoint's few calls can show.
            harms[i] = ofAll.harm(history, shares[i], limits.get(i).isCut() ? 0 : 1);
            for (long accuser : harms[i] > 0 ? history.clients() : Set.<Long>of()) {
                CallBaseline others = withoutOne.computeIfAbsent(
                        accuser, one -> new CallBaseline(limits, client -> !Calls.overlap(client, one)));
                harms[i] = others.knows(history) ? Math.min(harms[i], others.harm(history, shares[i], 0)) : harms[i];
            }
        }
        for (int i = 0; i < pool.size(); i++) {
            CallLimit limit = limits.get(i);
            double penalty = Signals.FAILURE_PENALTY * harms[i]
                    - ownPenalty.applyAsDouble(pool.members().get(i));
            limit.step(harms[i], Math.max(0, penalty), ofAll.hasPile(limit.history, shares[i]));
        }
    }

    /** NaN if the last owner did not run these strategies. */
    private static double weightOverProposal(Member member, Map<String, Double> strategy) {
        Endpoint row = member.inherited();
        if (row == null || !row.proposals().keySet().equals(strategy.keySet())) {
            return Double.NaN;
        }
        return row.weight()
                / strategy.entrySet().stream()
                        .mapToDouble(part -> part.getValue() * row.proposals().getOrDefault(part.getKey(), 0))
                        .sum();
    }

    private static double inflight(Member member) {
        return member.evidence().calls().figures().value(Figure.INFLIGHT);
    }

    private static double load(Member member, Set<Metric> metrics) {
        return member.reading().figures().greatestFraction(metrics);
    }

    private static double sum(Pool pool, ToDoubleFunction<Member> figure) {
        return pool.members().stream()
                .mapToDouble(figure)
                .filter(Double::isFinite)
                .sum();
    }
}
