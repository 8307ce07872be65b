package io.evenkeel.control;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.api.Calls;
import io.evenkeel.api.Figure;
import io.evenkeel.api.FleetReview;
import io.evenkeel.api.Load;
import io.evenkeel.api.Measurement;
import io.evenkeel.control.evidence.CallEvidence;
import io.evenkeel.control.strategy.Strategies;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ClientReportsTest {
    private static final int SEEDS = Integer.getInteger("seeds", 2);

    private final Rig rig = new Rig(Rig.LISTED, Rig.PID);

    @ParameterizedTest(name = "{0} endpoints, {1} clients, {2} calls a second each, {3}")
    @CsvSource({
        "2, 1, 5, fails", "5, 1, 20, fails", "20, 3, 5, fails", "10, 40, 5, fails",
        "2, 1, 5, hangs", "5, 1, 20, hangs", "20, 3, 5, hangs", "10, 40, 5, hangs",
        "2, 1, 5, times out", "5, 1, 20, times out", "20, 3, 5, times out", "10, 40, 5, times out"
    })
    void aSickEndpointHasUnderATenthOfItsShareInTwelveRoundsAndGetsItBack(
            int size, int clients, int rps, String fault) {
        for (int seed = 0; seed < SEEDS; seed++) {
            Callers fleet = new Callers(new Rig(Rig.LISTED, Rig.PID), size, seed);
            for (int i = 0; i < clients; i++) {
                fleet.add((double) rps * size / clients).timeout =
                        fault.equals("times out") ? 2 : Double.POSITIVE_INFINITY;
            }
            assertThat(fleet.play(5)).isEqualTo(1);

            if (fault.equals("fails")) {
                fleet.failing[0] = 1;
            } else {
                fleet.hang(0);
            }
            fleet.play(10);
            double sum = 0;
            for (int round = 0; round < 20; round++) {
                fleet.play(1);
                sum += fleet.rig.share(0);
                assertThat(fleet.rig.share(0)).as("seed %d", seed).isLessThan(round < 2 ? 0.1 : 0.25);
            }
            assertThat(sum / 20).isLessThan(0.1);

            fleet.heal(0);
            fleet.play(30);
            assertThat(fleet.rig.weights()).as("seed %d", seed).containsOnly(10_000);
        }
    }

    @Test
    void theOneHealthyEndpointOfThreeTakesTheTraffic() {
        Callers fleet = new Callers(rig, 3, 1);
        fleet.add(6).timeout = 1;
        fleet.hang(0);
        fleet.failing[1] = 1;

        fleet.play(10);

        assertThat(rig.share(2)).isGreaterThan(2.8);
    }

    @Test
    void oneThatTakesTenSecondsWhereTheOthersTakeNoneLosesMostOfItsShare() {
        Callers fleet = new Callers(rig, 5, 1);
        fleet.add(100);
        fleet.latency[0] = 10;
        fleet.play(6);

        for (int round = 0; round < 30; round++) {
            fleet.play(1);
            assertThat(rig.share(0)).isLessThan(0.25);
        }
    }

    @Test
    void twoCallsARoundAreEnoughInTheEnd() {
        Callers fleet = new Callers(rig, 4, 1);
        fleet.add(1.6).timeout = 1;
        fleet.hang(0);
        fleet.failing[1] = 1;

        fleet.play(24);

        assertThat(List.of(rig.share(0), rig.share(1))).allMatch(share -> share < 0.2);
    }

    @Test
    void aFewFailuresCostAPartOfTheWeight() {
        Callers fleet = new Callers(rig, 10, 1);
        fleet.add(2000);
        fleet.failing[0] = 0.1;

        fleet.play(20);

        assertThat(rig.share(0)).isBetween(0.45, 0.75);
    }

    /** From a call a minute to a thousand a second, from a millisecond to a minute long, and from no errors to most. */
    @Test
    void healthyFleetsDrawnAtRandomKeepTheirWeights() {
        int moved = 0;
        int fleets = 20 * SEEDS;
        for (int seed = 0; seed < fleets; seed++) {
            Random random = new Random(31L * seed + 7);
            random.nextInt();
            int size = 2 + random.nextInt(15);
            Callers fleet = new Callers(new Rig(Rig.LISTED, Rig.PID), size, seed);
            Arrays.fill(fleet.latency, Math.exp(random.nextDouble(Math.log(0.001), Math.log(60))));
            Arrays.fill(
                    fleet.failing,
                    random.nextBoolean() ? 0 : Math.exp(random.nextDouble(Math.log(0.001), Math.log(0.7))));
            double rps = size * Math.exp(random.nextDouble(Math.log(0.02), Math.log(30)));
            int clients = 1 + random.nextInt(12);
            IntStream.range(0, clients).forEach(client -> fleet.add(rps / clients));

            double most = 1;
            double least = 1;
            for (int round = 0; round < 60; round++) {
                least = Math.min(least, fleet.play(1));
                most += fleet.rig.weights().stream()
                                .mapToInt(weight -> weight)
                                .max()
                                .orElseThrow()
                        / 1e4;
            }
            moved += least < 1 ? 1 : 0;
            assertThat(most / 61)
                    .as("mean of the greatest share, seed %d", seed)
                    .isLessThan(1.03);
        }
        assertThat(moved).as("fleets in which a weight ever moved").isLessThanOrEqualTo(fleets / 10);
    }

    @Test
    void errorsThatAreACallersOwnMoveNothingThoughItCallsOnlySomeEndpoints() {
        Callers fleet = new Callers(rig, 8, 1);
        fleet.add(200).subset = new int[] {4, 5, 6, 7};
        Callers.Caller careless = fleet.add(200);
        careless.subset = new int[] {0, 1, 2, 3};
        careless.ownErrors = 0.6;

        assertThat(fleet.play(50)).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3, 30})
    void noLieOfOneClientSinksAnEndpointThatTheOthersFindHealthy(int honest) {
        List<UnaryOperator<Calls>> lies = List.of(
                calls -> new Calls(calls.client(), 0, 1e9, 0, 0, 0),
                calls -> new Calls(calls.client(), 0, 0, 0, 1e9, 1e9),
                calls -> new Calls(calls.client(), 1e9, 0, 1e9, 1e9, -1e9));
        for (UnaryOperator<Calls> lie : lies) {
            Callers fleet = new Callers(new Rig(Rig.LISTED, Rig.PID), 5, honest);
            IntStream.range(0, honest).forEach(client -> fleet.add(20.0 / honest));
            fleet.add(1000).lie = lie;

            assertThat(fleet.play(30)).isEqualTo(1);
            assertThat(review(fleet.rig).failures()).isEqualTo(FleetReview.Failures.NONE);
        }
    }

    @Test
    void aClientThatHardlyCallsDoesNotShieldASickEndpoint() {
        Callers fleet = new Callers(rig, 5, 1);
        fleet.add(100);
        fleet.add(0.5);
        fleet.play(10);
        fleet.failing[0] = 1;

        fleet.play(11);

        assertThat(rig.share(0)).isLessThan(0.1);
    }

    @Test
    void streamsThatPileUpOnOneEndpointCostItNoWeightForLong() {
        Callers fleet = new Callers(rig, 4, 1);
        fleet.add(40).newStreams = 50;
        fleet.play(20);

        assertThat(fleet.play(40)).isGreaterThan(0.8);
    }

    @Test
    void withCpuFromTheEndpointsAFastMachineGetsMoreThanTwiceAnEqualShare() {
        double[] speeds = {4, 1, 1, 1, 1, 1, 1, 1};
        Callers fleet = new Callers(rig, speeds.length, 1);
        fleet.own = i -> Rig.cpu(Rig.BUSY * rig.share(i) / speeds[i]);
        fleet.play(60);
        assertThat(rig.share(0)).isCloseTo(2, within(0.01));

        Rig seen = new Rig(Rig.LISTED, Rig.PID);
        Callers called = new Callers(seen, speeds.length, 1);
        called.own = i -> Rig.cpu(Rig.BUSY * seen.share(i) / speeds[i]);
        called.add(400);
        called.play(60);

        assertThat(seen.share(0)).isCloseTo(32 / 11.0, within(0.1));
        Load shown = seen.balancer.status(seen.now).loads().get(Rig.address(0));
        assertThat(Figure.ALL.stream().filter(shown::has))
                .containsExactly(Figure.CPU, Figure.INFLIGHT, Figure.RPS, Figure.EPS);
    }

    @Test
    void aMachineThatSlowedDownAndThenFailsCheaplyIsNotTakenToHaveRecovered() {
        double[] cost = {1, 1, 1, 1, 1, 1};
        Callers fleet = new Callers(rig, cost.length, 1);
        fleet.own = i -> Rig.cpu(0.6 * rig.share(i) * cost[i] * (1 - fleet.failing[i]));
        fleet.add(600);
        fleet.play(30);
        cost[0] = 2;
        fleet.play(30);
        double slowed = rig.share(0);

        fleet.failing[0] = 0.5;
        for (int round = 0; round < 30; round++) {
            fleet.play(1);
            assertThat(rig.share(0)).isLessThan(slowed);
        }
        assertThat(rig.share(0)).isLessThan(0.15);

        fleet.failing[0] = 0;
        fleet.play(40);
        assertThat(rig.share(0)).isCloseTo(slowed, within(0.05));
    }

    @Test
    void clientsThatMakeOnlyATrickleOfTheCallsDoNotStopTheLevelling() {
        double[] speeds = {0.7, 1, 1, 1.3};
        Callers fleet = new Callers(rig, speeds.length, 1);
        fleet.own = i -> Rig.cpu(Rig.BUSY * rig.share(i) / speeds[i]);
        fleet.add(0.1);

        fleet.play(40);

        assertThat(IntStream.range(0, 4).mapToDouble(rig::share).toArray()).containsExactly(speeds, within(0.02));
        fleet.callers.clear();
        fleet.add(1e-9);
        fleet.play(1);
        assertThat(review(rig).idle()).isFalse();
    }

    private static FleetReview review(Rig rig) {
        return rig.balancer.review(rig.balancer.summary(rig.now), rig.now);
    }

    @Test
    void endpointsWhoseReportersHungWithThemLoseTheirTrafficThoughRoundsAreSkipped() {
        Callers fleet = new Callers(rig, 5, 1);
        fleet.own = i -> Double.isInfinite(fleet.latency[i]) ? null : Rig.cpu(0.4 * rig.share(i));
        fleet.add(100).timeout = 1;
        fleet.play(20);
        fleet.hang(0);
        fleet.hang(1);

        fleet.play(10);

        assertThat(rig.last.outcome()).isEqualTo(Round.Outcome.SKIPPED);
        assertThat(List.of(rig.share(0), rig.share(1))).allMatch(share -> share < 0.1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"static", "round_robin"})
    void weightsThatTheOwnerChoseStandAndSoDoThoseOfADryRun(String strategy) {
        Callers fleet = new Callers(new Rig(Rig.LISTED, Map.of(strategy, 100.0, "pid", 0.0)), 3, 1);
        fleet.add(60);
        fleet.failing[0] = 1;

        assertThat(fleet.play(10)).isEqualTo(1);
    }

    @Test
    void aNewOwnerNeitherGivesASickEndpointItsTrafficBackNorKeepsItFromIt() {
        Callers before = new Callers(rig, 4, 1);
        before.add(100);
        before.failing[0] = 1;
        before.play(10);

        Callers after = new Callers(new Rig(rig.config, Strategies.builtIn(), rig.last.table()), 4, 2);
        after.add(100);
        after.failing[0] = 1;
        for (int round = 0; round < 5; round++) {
            assertThat(after.rig.share(0)).isLessThan(0.05);
            after.play(1);
        }
        after.heal(0);
        after.play(25);

        assertThat(after.rig.weights()).containsOnly(10_000);
    }

    @Test
    void aTakeoverKeepsTheCut() {
        Callers fleet = new Callers(rig, 4, 1);
        fleet.add(100);
        fleet.failing[0] = 1;
        fleet.play(10);

        Balancer next = Balancer.resume(
                        rig.config, Strategies.builtIn(), rig.last.table(), rig.balancer.checkpoint(rig.now), 0)
                .orElseThrow();

        assertThat(next.round(Rig.INTERVAL).table().endpoints().get(0).weight()).isLessThan(500);
    }

    @Test
    void callsDoNotPileUpWhileNoRoundRuns() {
        CallEvidence evidence = new CallEvidence();
        for (int client = 0; client < 1000; client++) {
            evidence.add(
                    new Measurement(
                            Rig.address(0),
                            "clients",
                            Measurement.Observer.CLIENTS,
                            Load.NONE,
                            List.of(new Calls(client, 1, 0, 0, 0, 0))),
                    client);
        }
        evidence.close(1000, Rig.INTERVAL);

        assertThat(evidence.news())
                .hasSizeLessThan(50)
                .last()
                .extracting(Calls::client)
                .isEqualTo(999L);
    }

    @Test
    void aCutEndsWhenClientsStopReporting() {
        Callers fleet = new Callers(rig, 4, 1);
        fleet.add(100);
        fleet.failing[0] = 1;
        fleet.play(10);
        fleet.callers.clear();

        fleet.play(90);

        assertThat(rig.weights()).containsOnly(10_000);
    }

    @Test
    void aSilentFleetOutlastsASpellOfErrorsButExpiresOnceEveryCallHasLongFailed() {
        Callers fleet = new Callers(new Rig(), 3, 1);
        fleet.own = i -> Rig.cpu(0.5);
        fleet.add(30);
        fleet.play(5);
        fleet.own = i -> null;
        fleet.play(14);

        Arrays.fill(fleet.failing, 1);
        fleet.play(3);

        assertThat(fleet.rig.last.table().endpoints()).hasSize(3);

        fleet.play(11);

        assertThat(fleet.rig.last.table().endpoints()).isEmpty();
    }
}
