package io.evenkeel.control.split;

import io.evenkeel.api.Calls;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Figure;
import io.evenkeel.api.Load;
import io.evenkeel.control.membership.Member;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Counts a side's failures for two {@link FailureTest}s: one by the endpoints' own word, and one by their clients'. A server
 * does not count the calls that never reach it, and not every client reports.
 */
final class CanaryWatch {
    /** In a side of this many, an endpoint with most of the failures is a sick machine, which the law deals with. */
    private static final int ENOUGH_TO_TELL = 3;

    private static final double MOST = 2.0 / 3;
    private static final double MEMORY = 0.8;

    /** This many more calls waiting at an endpoint that answers none are as good as failed. */
    private static final double PILE = 3;

    private final FailureTest byEndpoints = new FailureTest();
    private final FailureTest byClients = new FailureTest();
    private final Map<Member, Double> recentFailures = new HashMap<>();

    /** Takes a round, and says why the side should be cut, if it should. */
    Optional<String> judge(List<Member> side, List<Member> others, long interval) {
        double failures =
                recentFailures.values().stream().mapToDouble(count -> count).sum();
        List<Member> judged = side.stream()
                .filter(member ->
                        side.size() < ENOUGH_TO_TELL || recentFailures.getOrDefault(member, 0.0) <= MOST * failures)
                .toList();
        recentFailures.replaceAll((member, count) -> MEMORY * count);
        for (Member member : side) {
            Stream.concat(news(member, interval), seen(member))
                    .filter(calls -> calls.failed() > 0)
                    .forEach(calls -> recentFailures.merge(member, calls.failed(), Double::sum));
        }
        List<Calls> own = byWitness(judged.stream().flatMap(member -> news(member, interval)));
        // The others' latest figures count whether they are news or not, since they may report in other rounds.
        Optional<String> verdict = own.isEmpty()
                ? Optional.empty()
                : byEndpoints.judge(own, byWitness(others.stream().flatMap(member -> reported(member, interval))));
        return verdict.or(() -> byClients.judge(
                byWitness(judged.stream().flatMap(CanaryWatch::seen)),
                byWitness(others.stream().flatMap(CanaryWatch::seen))));
    }

    private static Stream<Calls> news(Member member, long interval) {
        return member.reading().news().isEmpty() ? Stream.empty() : reported(member, interval);
    }

    /** The requests that its last report stands for. */
    private static Stream<Calls> reported(Member member, long interval) {
        Load figures = member.reading().figures();
        if (member.state() == Endpoint.State.SILENT || !figures.has(Figure.RPS) || !figures.has(Figure.EPS)) {
            return Stream.empty();
        }
        double seconds = Math.max(interval, member.evidence().cadence().periodOr(0)) / 1e9;
        double requests = seconds * figures.value(Figure.RPS);
        double failed = Math.min(requests, seconds * figures.value(Figure.EPS));
        return Stream.of(new Calls(0, requests - failed, failed, 0, 0, 0));
    }

    private static Stream<Calls> seen(Member member) {
        return member.evidence().calls().news().stream()
                .map(calls -> calls.answered() == 0 && calls.growth() >= PILE
                        ? new Calls(calls.client(), 0, calls.failed() + calls.growth(), 0, 0, 0)
                        : calls);
    }

    private static List<Calls> byWitness(Stream<Calls> calls) {
        return List.copyOf(calls.filter(some -> some.ended() > 0)
                .collect(Collectors.toMap(Calls::client, some -> some, Calls::plus))
                .values());
    }
}
