package io.evenkeel.control.squeeze;

import io.evenkeel.api.Address;
import io.evenkeel.api.Calls;
import io.evenkeel.api.Durations;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Figure;
import io.evenkeel.api.Load;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.pools.Pool;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Says whether an endpoint can be squeezed safely. Each reason is a clause for an operator, with its remedy. */
public final class Eligibility {
    /** Harm is seen once a round, and must not go on for longer. */
    private static final Duration LONGEST_INTERVAL = Duration.ofSeconds(30);

    private static final double LEAST_RPS = 1;

    /** Another endpoint is sick if this many of a round's calls go wrong, and they are this fraction beyond the usual. */
    private static final double SICK_CALLS = 10;

    private static final double SICK_FRACTION = 0.2;
    private static final double CHANCE = 4;

    private Eligibility() {}

    /** A typical endpoint: of the largest pool, and among those that can be squeezed, the one with the median weight. */
    public static Optional<Address> choose(Surroundings service) {
        List<Member> pool = service.pools().stream()
                .map(Pool::members)
                .max(Comparator.comparingInt(List::size))
                .orElse(List.of());
        List<Member> fit =
                pool.stream().filter(member -> ofEndpoint(member).isEmpty()).toList();
        List<Member> byWeight = (fit.isEmpty() ? pool : fit)
                .stream().sorted(Comparator.comparingDouble(service::weight)).toList();
        return byWeight.isEmpty()
                ? Optional.empty()
                : Optional.of(byWeight.get((byWeight.size() - 1) / 2).address());
    }

    /** Empty if a squeeze may start. */
    public static Optional<String> refusal(Surroundings service, Address address) {
        Member member = service.member(address).orElse(null);
        if (member == null) {
            return Optional.of(address + " is not in its rotation; `evenkeel status "
                    + service.config().service() + "` lists those that are");
        }
        if (service.config().interval().compareTo(LONGEST_INTERVAL) > 0) {
            return Optional.of("its rounds are too far apart to back off in time; set `interval` to "
                    + Durations.format(LONGEST_INTERVAL) + " or less");
        }
        if (service.poolOf(member).size() < 2) {
            return Optional.of(address + " is alone in its pool, so no weight can bring it more traffic");
        }
        return trouble(service, member).or(() -> ofEndpoint(member));
    }

    /** What is wrong with the service. The clients' reports are read here too, since no round acts on them during a squeeze. */
    static Optional<String> trouble(Surroundings service, Member squeezed) {
        if (service.trouble() != null) {
            return Optional.of("the service is in trouble (" + service.trouble() + ")");
        }
        if (service.config().clients().split().isPresent()) {
            return Optional.of("it has a `split`, whose shares and comparison a raised weight would upset");
        }
        return service.rotation()
                .filter(member -> !member.equals(squeezed) && isSick(Viewpoint.calls(member)))
                .findFirst()
                .map(member -> "clients' calls to " + member.address() + " fail or hang");
    }

    /** Empty if harm to it would be seen. */
    static Optional<String> missingFigures(Member member) {
        List<Load> seen = Stream.of(Viewpoint.values())
                .filter(view -> view.sees(member))
                .map(view -> view.figures(member))
                .toList();
        String missing;
        if (seen.isEmpty()) {
            missing = "requests (rps)";
        } else if (seen.stream().noneMatch(figures -> figures.has(Figure.EPS))) {
            missing = "failures (eps)";
        } else if (seen.stream().noneMatch(figures -> figures.has(Figure.INFLIGHT) || FigureSums.load(figures) >= 0)) {
            missing = "requests in flight (inflight) or its load";
        } else {
            return Optional.empty();
        }
        return Optional.of(member.address() + " has no figures to watch: nothing measures its " + missing
                + "; report them, or have its clients report their calls");
    }

    private static Optional<String> ofEndpoint(Member member) {
        if (member.state() != Endpoint.State.ACTIVE) {
            return Optional.of(member.address()
                    + (member.state() == Endpoint.State.SILENT ? " is silent" : " is still in slow start")
                    + "; wait, or name another");
        }
        return missingFigures(member)
                .or(() -> Stream.of(Viewpoint.values())
                                .anyMatch(view -> view.figures(member).value(Figure.RPS) >= LEAST_RPS)
                        ? Optional.empty()
                        : Optional.of(member.address() + " gets under one request a second; try at a busier time"));
    }

    private static boolean isSick(Calls calls) {
        // The number that wait differs by chance from one report to the next.
        double piledUp = calls.growth() - CHANCE * Math.sqrt(2 * calls.waiting());
        double wrong = Math.max(0, calls.failed() - calls.excused()) + Math.max(0, piledUp);
        return wrong >= SICK_CALLS && wrong > SICK_FRACTION * calls.ended();
    }
}
