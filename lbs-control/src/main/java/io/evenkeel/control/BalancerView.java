package io.evenkeel.control;

import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import com.google.common.primitives.Ints;
import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Explanation;
import io.evenkeel.api.Figure;
import io.evenkeel.api.FigureOrigins;
import io.evenkeel.api.FleetReview;
import io.evenkeel.api.Load;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.ServiceStatus;
import io.evenkeel.api.Shares;
import io.evenkeel.api.Spread;
import io.evenkeel.control.capacity.CapacityEstimator;
import io.evenkeel.control.capacity.FleetSample;
import io.evenkeel.control.clients.ClientFeedback;
import io.evenkeel.control.clients.LongConnections;
import io.evenkeel.control.evidence.CallEvidence;
import io.evenkeel.control.evidence.Evidence;
import io.evenkeel.control.law.Pid;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.membership.Membership;
import io.evenkeel.control.pools.Pool;
import io.evenkeel.control.pools.Pools;
import io.evenkeel.control.pools.SlowStart;
import io.evenkeel.control.publish.Publisher;
import io.evenkeel.control.signals.Signals;
import io.evenkeel.control.strategy.Blend;
import io.evenkeel.control.zones.ZoneAffinity;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Reads a {@link Balancer}'s stages for operators, and decides nothing. It is valid until the balancer's next input.
 *
 * @param idle why the last round had nothing to act on, if it had not
 */
record BalancerView(
        ServiceConfig config,
        Membership membership,
        Pools pools,
        ClientFeedback feedback,
        Signals signals,
        ZoneAffinity zones,
        Blend blend,
        Publisher publisher,
        @Nullable String idle,
        long skippedRounds) {
    static final String NO_REPORTS = "waiting for load reports";
    private static final String ONLY_CALLS =
            "no load is measured, so only an endpoint that fails or stalls clients' calls loses weight";
    /** Connections come and go by chance, so an endpoint must be hot for this long before they are blamed. */
    private static final int LASTING_ROUNDS = 6;

    private static final Set<String> STRATEGIES_WITHOUT_LOAD = Set.of("static", "round_robin");

    ServiceStatus status(long now) {
        Map<Address, Load> loads = new HashMap<>();
        Map<Address, Duration> ages = new HashMap<>();
        for (Member member : membership.all()) {
            anyAge(member, now).ifPresent(age -> {
                loads.put(member.address(), latest(member));
                ages.put(member.address(), age);
            });
        }
        return status(now, loads, ages);
    }

    ServiceStatus summary(long now) {
        return status(now, Map.of(), Map.of());
    }

    FleetReview review(FleetReviewer reviewer, CapacityEstimator capacity, ServiceStatus summary, long now) {
        FleetReview review = reviewer.review(
                membership.rotation(),
                summary.spread(),
                Pid.TOO_LITTLE_TRAFFIC.equals(idle) || Pid.TOO_LITTLE_TRAFFIC.equals(summary.holding()),
                (sick, failing) -> {
                    capacity.observe(sample(Sets.union(sick, summary.suspects().keySet()), failing), now);
                    return capacity.roundRobinMaxOverAvg();
                },
                feedback,
                now);
        long lately = LASTING_ROUNDS * config.interval().toNanos();
        return review.hot().isEmpty() || !usesLoad()
                ? review
                : review.with(connections()
                        .holdingBack(address -> now - review.hot().getOrDefault(address, now) >= lately));
    }

    LongConnections connections() {
        List<Member> rotation = membership.rotation();
        return new LongConnections(
                rotation, pools.levelled(), config.clients().zoneAffinity(), publisher.published(rotation));
    }

    FigureOrigins origins(Figure figure) {
        Set<String> origins = new TreeSet<>();
        int endpoints = 0;
        int lacking = 0;
        for (Member member : membership.rotation()) {
            CallEvidence calls = member.evidence().calls();
            List<String> own = member.state() != Endpoint.State.SILENT
                    ? member.evidence().origins(figure)
                    : calls.figures().has(figure) ? List.of(calls.origin()) : List.of();
            origins.addAll(own);
            endpoints += own.isEmpty() ? 0 : 1;
            lacking += own.isEmpty() && member.state() != Endpoint.State.SILENT ? 1 : 0;
        }
        return new FigureOrigins(List.copyOf(origins), endpoints, lacking);
    }

    boolean usesLoad() {
        return config.strategy().entrySet().stream()
                .anyMatch(part -> part.getValue() > 0 && !STRATEGIES_WITHOUT_LOAD.contains(part.getKey()));
    }

    Optional<Explanation> explain(Address address, long now) {
        Member member = membership.find(address);
        return member == null ? Optional.empty() : publisher.row(address).map(row -> explain(member, row, now));
    }

    private ServiceStatus status(long now, Map<Address, Load> loads, Map<Address, Duration> ages) {
        List<Member> rotation = membership.rotation();
        RoutingTable table = publisher.table();
        Spread spread = LoadSpread.of(rotation, config.metrics());
        return new ServiceStatus(
                holding(pools.levelled()),
                skippedRounds,
                loads,
                ages,
                rotation.stream()
                        .flatMap(member -> age(member, now).stream())
                        .max(Comparator.naturalOrder())
                        .orElse(null),
                spread,
                zones.crossZoneShare(table == null ? Shares.NONE : table.shares()),
                blend.pid().map(Pid::suspects).orElse(Map.of()));
    }

    private Explanation explain(Member member, Endpoint row, long now) {
        Pool pool = pools.levelled().stream()
                .filter(candidate -> candidate.members().contains(member))
                .findAny()
                .orElse(null);
        Pid.Decision decision = pool == null
                ? null
                : blend.pid().flatMap(pid -> pid.decision(pool, member)).orElse(null);
        return new Explanation(
                row,
                latest(member),
                anyAge(member, now).orElse(null),
                member.reading().figures(),
                signals.typical(pool == null ? "" : pool.name()),
                decision == null ? null : decision.step(),
                pool == null
                        ? Reasons.outOfRotation(member)
                        : new Reasons(
                                        config,
                                        member,
                                        pool,
                                        signals.latest(member),
                                        SlowStart.warmth(pools.levelled(), blend.follow(membership.rotation()))[
                                                membership.rotation().indexOf(member)],
                                        feedback.verdict(member).orElse(null),
                                        holding(List.of(pool)),
                                        decision)
                                .text(),
                decision == null ? null : decision.suspicion());
    }

    private FleetSample sample(Set<Address> sick, boolean failing) {
        List<Member> rotation = membership.rotation();
        double[] weights = signals.under(rotation);
        double[] published = publisher.published(rotation);
        Arrays.setAll(weights, row -> Double.isNaN(weights[row]) ? published[row] : weights[row]);
        return new FleetSample(config, rotation, pools.shards(), peers(), weights, sick, failing, usesLoad());
    }

    /** The rows of each group within which weights share out the traffic. */
    private List<int[]> peers() {
        if (!config.clients().zoneAffinity()) {
            return Lists.transform(pools.levelled(), Pool::rows);
        }
        return pools.levelled().stream()
                .flatMap(pool -> Arrays.stream(pool.rows())
                        .boxed()
                        .collect(Collectors.groupingBy(
                                row -> membership.rotation().get(row).zone()))
                        .values()
                        .stream())
                .map(Ints::toArray)
                .toList();
    }

    /** Why none of these pools is being levelled; null if any is. */
    private @Nullable String holding(List<Pool> some) {
        if (!blend.faults().isEmpty()) {
            return String.join("; ", blend.faults());
        }
        if (!usesLoad()) {
            return null;
        }
        if (NO_REPORTS.equals(idle)
                && membership.rotation().stream()
                        .anyMatch(member -> !member.evidence().calls().figures().isEmpty())) {
            return ONLY_CALLS;
        }
        Pid pid = blend.pid().orElse(null);
        if (idle != null
                || pid == null
                || some.isEmpty()
                || some.stream().anyMatch(pool -> pid.holding(pool).isEmpty())) {
            return idle;
        }
        return pid.holding(some.get(0)).orElseThrow();
    }

    /** Of a silent endpoint, what clients see now is worth more than what it last said. */
    private static Load latest(Member member) {
        Load known = member.evidence().latest();
        Load seen = member.evidence().calls().figures();
        return member.state() == Endpoint.State.SILENT
                ? Load.of(figure -> (seen.has(figure) ? seen : known).value(figure))
                : known;
    }

    /** For one that gives no figures itself, that of its clients' last. */
    private static Optional<Duration> anyAge(Member member, long now) {
        CallEvidence calls = member.evidence().calls();
        return age(member, now)
                .or(() -> calls.figures().isEmpty()
                        ? Optional.empty()
                        : Optional.of(Duration.ofNanos(Math.max(0, calls.age(now)))));
    }

    /** Of its last report of load. The caller may have read its clock just before that came. */
    private static Optional<Duration> age(Member member, long now) {
        Evidence evidence = member.evidence();
        return evidence.isEmpty()
                ? Optional.empty()
                : Optional.of(Duration.ofNanos(Math.max(0, evidence.cadence().since(now))));
    }
}
