package io.evenkeel.control.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.control.simulation.Scenario.Clients;
import io.evenkeel.control.simulation.Scenario.Costs;
import io.evenkeel.control.simulation.Scenario.Event;
import io.evenkeel.control.simulation.Scenario.Kind;
import io.evenkeel.control.simulation.Scenario.Reports;
import io.evenkeel.control.simulation.Scenario.Routing;
import io.evenkeel.control.simulation.Scenario.Servers;
import io.evenkeel.control.strategy.Strategies;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/** Draws fleets at random, and plays each under {@code pid} and under round robin. */
class NeverWorseTest {
    private static final double BOUND = 1.2;

    /** A peak is any round at least this near the run's busiest. */
    private static final double NEAR_PEAK = 0.8;

    /** An endpoint that has healed, or lost a neighbour, has this long to win its traffic back. */
    private static final int RECOVERY = 35;

    /** No weights can foresee that a machine will slow down. They have this long to answer. */
    private static final int REACTION = 15;

    /** Faults wait for this many rounds of real load. Being sick from the first moment has a bound of its own. */
    private static final int FIRST_FAULT = 25;

    @Property(seed = "1", tries = 400)
    void theBusiestEndpointAtAPeakAndASickOnesShareStayWithinAFifthOfRoundRobins(@ForAll long seed) {
        Scenario scenario = draw(new SplittableRandom(seed), false);

        assertThat(violations(scenario, seed, BOUND)).as("%s", scenario).isEmpty();
    }

    /** Where faults come during deploys, under heavy noise and slow feedback, the margins of several rules add up. */
    @Test
    void whenEverythingComesAtOnceFewFleetsPassTheBoundAndNoneByFar() {
        List<Integer> past = IntStream.range(0, 400)
                .filter(seed -> !violations(draw(new SplittableRandom(seed), true), seed, BOUND)
                        .isEmpty())
                .boxed()
                .toList();

        assertThat(past)
                .hasSizeLessThanOrEqualTo(6)
                .allSatisfy(seed -> assertThat(violations(draw(new SplittableRandom(seed), true), seed, 1.6))
                        .isEmpty());
    }

    static List<String> violations(Scenario scenario, long seed, double bound) {
        List<Frame> ours = History.of(scenario, seed).frames();
        List<Frame> theirs = History.of(new Simulation(
                        withoutTheSick(scenario), Strategies.builtIn(), Map.of("round_robin", 100.0), seed))
                .frames();
        double peak = theirs.stream().mapToDouble(Frame::meanCpu).max().orElseThrow();
        List<String> found = new ArrayList<>();
        Map<Integer, Double> shareBefore = new HashMap<>();
        for (int round = 0; round < History.ROUNDS; round++) {
            double busiest = 0;
            for (var entry : ours.get(round).servers().entrySet()) {
                Frame.Server server = entry.getValue();
                if (!server.sick()) {
                    shareBefore.put(entry.getKey(), server.traffic());
                    busiest = hasJustRestarted(scenario, entry.getKey(), round)
                            ? busiest
                            : Math.max(busiest, server.cpu());
                } else if (!ours.get(round - scenario.clients().delay())
                        .servers()
                        .get(entry.getKey())
                        .sick()) {
                    // These weights were on their way before it fell sick.
                    shareBefore.merge(entry.getKey(), server.traffic(), Math::max);
                } else if (server.traffic() > bound * Math.max(1, shareBefore.get(entry.getKey()))) {
                    found.add("round %d: sick endpoint %d has %.2f, after %.2f"
                            .formatted(round, entry.getKey(), server.traffic(), shareBefore.get(entry.getKey())));
                }
            }
            double baseline = History.busiest(theirs.get(round));
            if (theirs.get(round).meanCpu() >= NEAR_PEAK * peak
                    && !isReacting(scenario, round)
                    && busiest > bound * baseline) {
                found.add("round %d: the busiest is at %.3f, against %.3f".formatted(round, busiest, baseline));
            }
        }
        return found;
    }

    /** Round robin over the healthy: an endpoint is absent from when it falls sick until it has had time to recover. */
    private static Scenario withoutTheSick(Scenario scenario) {
        List<Event> events = scenario.events().stream()
                .map(event -> {
                    if (event.kind() != Kind.STALL && event.kind() != Kind.ERRORS) {
                        return event;
                    }
                    boolean heals = event.value() == (event.kind() == Kind.STALL ? 1 : 0);
                    return new Event(
                            event.at() + (heals ? RECOVERY : 0),
                            heals ? Kind.JOIN : Kind.LEAVE,
                            event.first(),
                            event.count(),
                            0);
                })
                .toList();
        return new Scenario(
                scenario.servers(),
                scenario.clients(),
                scenario.reports(),
                scenario.metrics(),
                scenario.routing(),
                events);
    }

    private static boolean isReacting(Scenario scenario, int round) {
        return scenario.events().stream()
                .anyMatch(event -> event.kind() == Kind.CAPACITY
                        && round >= event.at()
                        && round < event.at() + (event.value() < 1 ? REACTION : RECOVERY));
    }

    /** Until clients hear of it, a process that restarts in place has its old traffic at a cold one's cost. */
    private static boolean hasJustRestarted(Scenario scenario, int endpoint, int round) {
        return scenario.events().stream()
                .filter(event -> event.kind() == Kind.RESTART && endpoint < event.count())
                .anyMatch(event -> {
                    int since = round - event.at() - (int) (endpoint * event.value());
                    return since >= 0 && since <= scenario.clients().delay();
                });
    }

    static Scenario draw(SplittableRandom random, boolean harsh) {
        int count = (int) logUniform(random, harsh ? 2 : 3, 60);
        double spread = random.nextInt(3) == 0 ? 1.01 : logUniform(random, 1.1, 3);
        List<Double> hardware = random.doubles(count, 1, spread).boxed().toList();
        double background = random.nextInt(4) == 0 ? 0 : logUniform(random, 0.01, 0.2);
        Costs costs = new Costs(
                random.nextDouble(0.5) * background,
                background,
                random.nextDouble(0.6),
                random.nextBoolean() ? 1 : random.nextDouble(1, 2),
                random.nextInt(2, 12));
        boolean rps = random.nextBoolean();
        Reports reports = new Reports(
                logUniform(random, 0.01, harsh ? 0.08 : 0.04),
                logUniform(random, 0.08, harsh ? 0.3 : 0.12),
                1,
                random.nextInt(4) == 0 ? 1 : 0,
                random.nextBoolean(),
                rps,
                rps && random.nextInt(4) > 0);
        Clients clients = new Clients(
                1,
                0,
                random.nextInt(5) == 0 ? random.nextDouble(0.05, 0.3) : random.nextDouble(0.3, 0.65),
                0,
                random.nextInt(1, harsh ? 4 : 3),
                curve(random));
        Routing routing = count >= 8 && random.nextInt(6) == 0
                ? new Routing(0, false, List.of(), List.of(random.nextDouble(1, 2), 1.0), false)
                : Routing.NONE;
        return new Scenario(
                new Servers(count, hardware, 32, false, costs),
                clients,
                reports,
                History.USUAL,
                routing,
                events(random, count, clients, harsh));
    }

    private static List<Double> curve(SplittableRandom random) {
        double low = logUniform(random, 0.002, 0.6);
        int rise = random.nextInt(20, 130);
        int fall = random.nextInt(10, rise);
        double period = random.nextDouble(30, 150);
        double phase = random.nextDouble(7);
        IntToDoubleFunction shape = switch (random.nextInt(5)) {
            case 0 -> round -> 1;
            case 1 -> round -> round < rise ? low : 1;
            case 2 -> round -> round >= fall && round < rise ? low : 1;
            case 3 -> round -> low + (1 - low) * (1 + Math.sin(phase + 2 * Math.PI * round / period)) / 2;
            default -> round -> Math.min(1, 0.25 * Math.exp(0.8 * random.nextGaussian()));
        };
        return IntStream.range(0, History.ROUNDS).mapToDouble(shape).boxed().toList();
    }

    private static List<Event> events(SplittableRandom random, int count, Clients clients, boolean harsh) {
        List<Event> events = new ArrayList<>();
        if (random.nextInt(3) == 0) {
            events.add(new Event(
                    random.nextInt(10, 110),
                    random.nextBoolean() ? Kind.DEPLOY : Kind.RESTART,
                    0,
                    random.nextInt(count) + 1,
                    random.nextInt(5)));
        }
        if (!harsh && !events.isEmpty()) {
            return events;
        }
        int some = random.nextInt(Math.max(1, count / 4)) + 1;
        int[] busy = IntStream.range(0, History.ROUNDS)
                .filter(round -> clients.utilization() * clients.curve().get(round) > 0.15)
                .toArray();
        int at = (busy.length > FIRST_FAULT ? busy[FIRST_FAULT] : History.ROUNDS) + random.nextInt(60);
        int until = at + random.nextInt(10, 100);
        switch (random.nextInt(6)) {
            case 0 ->
                events.addAll(List.of(
                        new Event(at, Kind.STALL, 0, some, logUniform(random, 3, 1000)),
                        new Event(until, Kind.STALL, 0, some, 1)));
            case 1 ->
                events.addAll(List.of(
                        new Event(at, Kind.ERRORS, 0, some, Math.min(1, random.nextDouble(0.1, 1.5))),
                        new Event(until, Kind.ERRORS, 0, some, 0)));
            case 2 ->
                events.addAll(List.of(
                        new Event(at, Kind.CAPACITY, 0, some, random.nextDouble(0.5, 0.9)),
                        new Event(until, Kind.CAPACITY, 0, some, 1)));
            case 3 -> events.add(new Event(at, Kind.MUTE, 0, 1, 0));
            default -> {}
        }
        return events;
    }

    private static double logUniform(SplittableRandom random, double least, double most) {
        return Math.exp(random.nextDouble(Math.log(least), Math.log(most)));
    }
}
