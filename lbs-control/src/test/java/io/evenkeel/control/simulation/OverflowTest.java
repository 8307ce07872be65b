package io.evenkeel.control.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.common.collect.Lists;
import io.evenkeel.api.OverflowSettings;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.control.overflow.Overflow;
import io.evenkeel.control.simulation.Datacenters.Link;
import io.evenkeel.control.simulation.Datacenters.Site;
import io.evenkeel.control.simulation.Datacenters.State;
import io.evenkeel.control.simulation.Scenario.Event;
import io.evenkeel.control.simulation.Scenario.Kind;
import io.evenkeel.control.strategy.Strategies;
import io.evenkeel.testkit.Records;
import java.util.DoubleSummaryStatistics;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class OverflowTest {
    private static final double MARK = 0.8;
    private static final int SURGE = 40;

    /** For the manual's figures, add {@code -Dfleets=500 -Dseed=N}. */
    @ParameterizedTest
    @EnumSource(names = {"DEMAND", "LEAVE"})
    void afterDemandDoublesOrHalfADatacenterDiesOnlyTheExcessLeavesAndItComesBack(Kind cause) {
        IntSummaryStatistics roundsOver = new IntSummaryStatistics();
        DoubleSummaryStatistics ofTheLeast = new DoubleSummaryStatistics();
        SplittableRandom random = new SplittableRandom(Long.getLong("seed", 1));
        for (int fleet = 0; fleet < Integer.getInteger("fleets", 20); fleet++) {
            List<State> home = Lists.transform(
                    play(
                            random.nextLong(),
                            90,
                            Link.PROMPT,
                            site(
                                    "east",
                                    random,
                                    24,
                                    random.nextDouble(0.5, 0.75),
                                    List.of("west"),
                                    new Event(SURGE, cause, 0, 12, 2),
                                    new Event(70, cause == Kind.LEAVE ? Kind.JOIN : cause, 0, 12, 1)),
                            site("west", random, 72, 0.3, List.of())),
                    round -> round.get(0));

            assertThat(home.subList(0, SURGE)).allMatch(state -> state.leaving() == 0);
            assertThat(home.get(89).leaving()).isZero();
            roundsOver.accept(1
                    + IntStream.range(SURGE, 70)
                            .filter(round -> home.get(round).load() > MARK + Overflow.NEAR)
                            .max()
                            .orElseThrow()
                    - SURGE);
            home.subList(SURGE, 70).forEach(state -> ofTheLeast.accept(state.leaving() / leastLeaving(state)));
        }
        System.out.printf(
                "%s: over the mark for %.1f rounds, at most %d; at most %.2f times the least traffic left%n",
                cause, roundsOver.getAverage(), roundsOver.getMax(), ofTheLeast.getMax());
        assertThat(roundsOver.getMax()).isLessThanOrEqualTo(8);
        assertThat(ofTheLeast.getMax()).isLessThan(1.2);
    }

    @Property(seed = "3", tries = 15)
    void theFirstReceiverIsFilledToItsMarkAndTheNextTakesTheRest(@ForAll long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        List<List<State>> rounds = play(
                seed,
                90,
                Link.PROMPT,
                site("east", random, 40, 0.65, List.of("west", "north"), new Event(SURGE, Kind.DEMAND, 0, 1, 2)),
                site("west", random, 15, 0.55, List.of()),
                site("north", random, 80, 0.3, List.of()));

        assertThat(rounds)
                .allSatisfy(round -> assertThat(round.get(1).load())
                        .isLessThan(Math.max(MARK, round.get(0).load()) + 0.04));
        assertThat(rounds.subList(70, 90)).allSatisfy(round -> {
            assertThat(round.get(0).load()).isCloseTo(MARK, within(0.04));
            assertThat(round.get(1).load()).isCloseTo(MARK, within(0.04));
            assertThat(round.get(0).shares().get("north")).isGreaterThan(0.1);
        });
    }

    @Property(seed = "4", tries = 20)
    void twoThatAreBothOverShareTheExcessAndSettleHoweverLateOrLossyTheLink(@ForAll long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        int late = random.nextInt(5);
        double lost = random.nextDouble(0.5);
        List<List<State>> rounds = play(
                seed,
                200,
                round -> random.nextDouble() < lost ? OptionalInt.empty() : OptionalInt.of(late),
                site("east", random, 20, 0.5, List.of("west"), new Event(SURGE, Kind.DEMAND, 0, 1, 2)),
                site("west", random, 20, 0.5, List.of("east"), new Event(SURGE, Kind.DEMAND, 0, 1, 1.5)));

        List<List<State>> settled = rounds.subList(120, 200);
        assertThat(settled).allSatisfy(round -> {
            assertThat(round.get(0).load()).isCloseTo(round.get(1).load(), within(0.06));
            assertThat(round.get(1).leaving()).isZero();
        });
        DoubleSummaryStatistics leaving =
                settled.stream().mapToDouble(round -> round.get(0).leaving()).summaryStatistics();
        assertThat(leaving.getMax() - leaving.getMin()).isLessThan(0.04);
    }

    @Property(seed = "5", tries = 15)
    void noiseInTheDemandDoesNotSlowTheAnswerToTheNextSurge(@ForAll long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        Site calm = site(
                "east",
                random,
                8,
                0.6,
                List.of("west"),
                new Event(10, Kind.DEMAND, 0, 1, 2),
                new Event(50, Kind.DEMAND, 0, 1, 1),
                new Event(60, Kind.LEAVE, 0, 4, 0));
        List<Double> jitter =
                Stream.generate(() -> random.nextGaussian(1, 0.035)).limit(80).toList();
        Scenario noisy = Records.with(
                calm.scenario(), "clients", Records.with(calm.scenario().clients(), "curve", jitter));

        List<List<State>> rounds = play(
                seed,
                80,
                Link.PROMPT,
                new Site("east", noisy, calm.overflow()),
                site("west", random, 24, 0.3, List.of()));

        assertThat(rounds.get(58).get(0).leaving()).isLessThan(0.02);
        assertThat(rounds.subList(68, 76).stream()
                        .mapToDouble(round -> round.get(0).load())
                        .average()
                        .orElseThrow())
                .isCloseTo(MARK, within(0.05));
    }

    @Test
    void withABrokenLinkTheShareNeverRisesAndStillComesBack() {
        SplittableRandom random = new SplittableRandom(5);
        List<List<State>> rounds = play(
                5,
                120,
                round -> round < 55 ? OptionalInt.of(0) : OptionalInt.empty(),
                site(
                        "east",
                        random,
                        20,
                        0.5,
                        List.of("west"),
                        new Event(SURGE, Kind.DEMAND, 0, 1, 2),
                        new Event(70, Kind.DEMAND, 0, 1, 3),
                        new Event(100, Kind.DEMAND, 0, 1, 1)),
                site("west", random, 60, 0.3, List.of("east")));

        double before = rounds.get(69).get(0).leaving();
        assertThat(before).isGreaterThan(0.15);
        assertThat(rounds.subList(70, 100))
                .allSatisfy(round -> assertThat(round.get(0).leaving()).isCloseTo(before, within(0.01)));
        assertThat(rounds.get(119).get(0).leaving()).isZero();
    }

    private static double leastLeaving(State home) {
        // Upkeep does not leave with the traffic.
        double upkeep = home.load() - home.demand() * (1 - home.leaving());
        return 1 - (MARK - upkeep) / home.demand();
    }

    private static List<List<State>> play(long seed, int rounds, Link link, Site... sites) {
        Datacenters model = new Datacenters(List.of(sites), link, Strategies.builtIn(), Map.of("pid", 100.0), seed);
        return Stream.generate(model::step).limit(rounds).toList();
    }

    private static Site site(
            String name, RandomGenerator random, int endpoints, double utilization, List<String> to, Event... events) {
        double speed = random.nextDouble(0.8, 1.25);
        Scenario scenario = new Scenario(
                new Scenario.Servers(
                        endpoints,
                        List.of(speed, speed * random.nextDouble(1, 1.5)),
                        32,
                        false,
                        new Scenario.Costs(0, 0.03, 0.1, 1, 8)),
                new Scenario.Clients(100, 0, utilization, 0, random.nextInt(2), List.of(1.0)),
                new Scenario.Reports(0.02, 0.7, 1, 0, random.nextBoolean(), random.nextBoolean(), false),
                ServiceConfig.defaults(name).metrics(),
                Scenario.Routing.NONE,
                List.of(events));
        return new Site(name, scenario, to.isEmpty() ? Optional.empty() : Optional.of(new OverflowSettings(to, MARK)));
    }
}
