package io.evenkeel.control;

import com.google.common.collect.Sets;
import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Figure;
import io.evenkeel.api.FleetReview;
import io.evenkeel.api.Metric;
import io.evenkeel.api.Spread;
import io.evenkeel.control.clients.ClientFeedback;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.statistics.Sample;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Makes each round's {@link FleetReview} from the last. A new owner starts afresh. */
final class FleetReviewer {
    /** An endpoint is hot from when its load passes the first multiple of the mean, until it falls below the second. */
    private static final double HOT = 1.1;

    private static final double COOLED = 1.05;

    /** With no word of requests, a fleet is idle if its busiest endpoint uses less than this of its capacity. */
    private static final double IDLE = 0.03;

    /** The fraction of its calls that an endpoint must leave waiting, beyond what the others do. */
    private static final double STALLING = 0.2;

    private final FailingEndpoints failing = new FailingEndpoints();
    private FleetReview last = FleetReview.NONE;

    /**
     * @param quiet whether the round found too little traffic to learn from
     * @param roundRobin takes the sick endpoints, and whether many requests fail at all of them; it is asked every round
     */
    FleetReview review(
            List<Member> rotation,
            @Nullable Spread spread,
            boolean quiet,
            BiFunction<Set<Address>, Boolean, @Nullable Double> roundRobin,
            ClientFeedback feedback,
            long now) {
        Double rps = sum(rotation, Figure.RPS);
        FleetReview.Failures failures = failing.judge(rotation, feedback.calls(rotation));
        // Clients that report may be only a part, so their having made no calls does not outweigh the load.
        boolean counted =
                rotation.stream().anyMatch(member -> member.reading().figures().has(Figure.RPS));
        boolean faint = (counted || spread == null)
                ? rps != null && rps == 0
                : spread.metric() != Metric.INFLIGHT && spread.max() < IDLE && (rps == null || rps == 0);
        boolean idle = (quiet || faint) && failures.extent() != FleetReview.Extent.NEARLY_ALL;
        Map<Address, Double> stalling = stalling(rotation, feedback, failures);
        Map<Address, Long> hot = new HashMap<>();
        Address busiest = null;
        if (spread != null && !idle) {
            for (Member member : rotation) {
                double load = LoadSpread.load(member, spread.metric());
                if (load > COOLED * spread.average()) {
                    Long since = last.hot().get(member.address());
                    if (since != null || load > HOT * spread.average()) {
                        hot.put(member.address(), since == null ? now : since);
                    }
                }
                busiest = busiest == null && load == spread.max() ? member.address() : busiest;
            }
        }
        // A failure costs less than an answer, so load then says little of the traffic.
        boolean manyFail = failures.extent() != FleetReview.Extent.FEW;
        Double unweighted = roundRobin.apply(Sets.union(failures.endpoints().keySet(), stalling.keySet()), manyFail);
        long busiestSince = Objects.equals(busiest, last.busiest()) ? last.busiestSince() : now;
        last = new FleetReview(
                idle,
                rotation.stream()
                        .anyMatch(member -> !member.evidence().isEmpty()
                                || !member.evidence().calls().figures().isEmpty()),
                rps,
                sum(rotation, Figure.EPS),
                spread == null || spread.metric() == Metric.INFLIGHT || idle || manyFail ? null : unweighted,
                busiest,
                hot.getOrDefault(busiest, busiestSince),
                Collections.unmodifiableMap(hot),
                failures,
                stalling,
                Map.of());
        return last;
    }

    /** Whether, at the last review, many requests failed even at the better endpoints. */
    boolean manyFail() {
        return last.failures().extent() != FleetReview.Extent.FEW;
    }

    /** One stays so until it has its weight back. */
    private Map<Address, Double> stalling(
            List<Member> rotation, ClientFeedback feedback, FleetReview.Failures failures) {
        Map<Address, Double> stalling = new HashMap<>();
        for (Member member : rotation) {
            double waiting = member.evidence().calls().figures().value(Figure.INFLIGHT);
            if ((waiting > 0 || last.stalling().containsKey(member.address()))
                    && !failures.endpoints().containsKey(member.address())) {
                feedback.verdict(member)
                        .filter(verdict ->
                                verdict.harm() >= STALLING || last.stalling().containsKey(member.address()))
                        .ifPresent(verdict -> stalling.put(member.address(), verdict.fraction()));
            }
        }
        return Map.copyOf(stalling);
    }

    /** Its own word, or failing that its clients'. */
    private static double traffic(Member member, Figure figure) {
        double own = member.reading().figures().value(figure);
        return member.state() == Endpoint.State.SILENT || Double.isNaN(own)
                ? member.evidence().calls().figures().value(figure)
                : own;
    }

    private static @Nullable Double sum(List<Member> rotation, Figure figure) {
        Sample figures = Sample.of(rotation, member -> traffic(member, figure));
        return figures.size() == 0 ? null : figures.mean() * figures.size();
    }
}
