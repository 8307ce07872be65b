package io.evenkeel.control.squeeze;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.evenkeel.api.Load;
import io.evenkeel.control.capacity.CapacityEstimator;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.DoubleUnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SqueezeTest {
    /** Each serves 100 requests a second at most, and gets 50. */
    private final SqueezedFleet fleet = new SqueezedFleet(1, 5, 8, 0.08, 0.5);

    private final QueueModel squeezed = fleet.servers.get(0);

    @Test
    void aFullPoolOfThreadsIsFoundByItsQueueThoughItsCpuIsIdle() {
        Knee knee = assertFindsTheLimit(fleet.squeeze(), Sign.QUEUE);

        assertThat(knee.confirmed()).isTrue();
        assertThat(knee.load()).isLessThan(0.25);
    }

    @Test
    void clientsAloneSufficeToFindIt() {
        fleet.reports = SqueezedFleet::onlyCpu;
        fleet.clientsReport = true;

        Squeeze test = fleet.squeeze();

        assertFindsTheLimit(test, Sign.QUEUE);
        assertThat(test.isCountedByClients()).isTrue();
    }

    @Test
    void aFullCpuIsFoundByItsLoad() {
        fleet.reports = interval ->
                new Load(interval.busy(), null, null, null, SqueezedFleet.rps(interval), interval.failed() / 5.0);

        assertThat(assertFindsTheLimit(fleet.squeeze(), Sign.LOAD).load()).isGreaterThan(0.9);
    }

    @Test
    void soIsOneThatReportsNothingElseAndIsCountedByClients() {
        fleet.reports = interval -> new Load(interval.busy(), null, null, null, null, null);
        fleet.clientsReport = true;

        assertThat(assertFindsTheLimit(fleet.squeeze(), Sign.LOAD).load()).isGreaterThan(0.9);
    }

    @Test
    void aServerThatShedsLoadIsFoundByItsErrorsWhichAreCounted() {
        fleet.servers.forEach(server -> server.longestWait = 0.2);

        Squeeze test = fleet.squeeze();

        assertFindsTheLimit(test, Sign.ERRORS);
        assertThat(test.failedShare()).isPositive().isCloseTo(fleet.failedShare(), withinPercentage(30));
    }

    @Test
    void aQueueThatNobodyCountsIsFoundByItsCeilingAndIsNotFilledTwice() {
        fleet.picksAtRandom = true;
        fleet.hideQueues();

        Squeeze test = fleet.squeeze();

        assertFindsTheLimit(test, Sign.CONCURRENCY);
        assertThat(test.steps()).filteredOn(step -> step.sign() != null).hasSize(1);
    }

    @Test
    void withoutEvenThatItIsFoundByItsThroughput() {
        fleet.reports = interval -> new Load(0.2 * interval.busy(), null, null, null, interval.answered() / 5.0, 0.0);

        assertThat(fleet.squeeze().knee()).hasValueSatisfying(knee -> {
            assertThat(knee.sign()).isEqualTo(Sign.THROUGHPUT);
            assertThat(knee.rps()).isCloseTo(100, withinPercentage(10));
        });
    }

    @Test
    void errorsThatEveryEndpointHasAreNoHarm() {
        fleet.servers.forEach(server -> server.failureRate = 0.02);

        assertThat(fleet.squeeze().knee().orElseThrow().rps()).isCloseTo(100, withinPercentage(10));
    }

    @Test
    void aPauseIsNotTakenForTheLimit() {
        Squeeze test = fleet.squeeze(once(1.2, () -> squeezed.pauseUntil(fleet.time() + 1.9)));

        assertThat(test.steps()).anyMatch(step -> step.sign() != null && step.factor() < 1.4);
        assertFindsTheLimit(test, Sign.QUEUE);
    }

    @Test
    void aFallInDemandIsNotTakenForTheLimit() {
        assertFindsTheLimit(fleet.squeeze(once(1.3, () -> fleet.rps *= 0.7)), Sign.QUEUE);
    }

    @Test
    void aSlowDatabaseIsNotHeldAgainstIt() {
        SqueezedFleet roomy = new SqueezedFleet(1, 5, 64, 0.08, 0.05);

        assertAborted(
                roomy.squeeze(once(1.2, () -> roomy.servers.forEach(server -> server.work *= 4))),
                "other endpoints have slowed");
    }

    @Test
    void anEndpointThatStaysBrokenIsSoonLeftToTheControlLaw() {
        double[] brokeAt = new double[1];
        Squeeze test = fleet.squeeze(once(1.2, () -> {
            squeezed.failureRate = 1;
            brokeAt[0] = fleet.time();
        }));

        assertAborted(test, "has not recovered");
        assertThat(fleet.time() - brokeAt[0]).isLessThanOrEqualTo(30);
    }

    @Test
    void anEjectedEndpointIsWaitedFor() {
        double[] backAt = {Double.NaN};
        Squeeze test = fleet.squeeze(running -> {
            if (running.phase() == Squeeze.Phase.RECOVERING && Double.isNaN(backAt[0])) {
                backAt[0] = fleet.time() + 30;
            }
            boolean ejected = fleet.time() < backAt[0];
            fleet.obeyedFactor = ejected ? 0 : Double.POSITIVE_INFINITY;
            assertThat(ejected && running.factor() > 1).isFalse();
        });

        assertFindsTheLimit(test, Sign.QUEUE);
    }

    @Test
    void troubleEndsIt() {
        assertAborted(fleet.squeeze(once(1.2, () -> fleet.trouble = "outage")), "in trouble (outage)");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void soDoesADrainOfItOrOfMuchOfItsPool(int server) {
        assertAborted(
                fleet.squeeze(once(1.2, () -> fleet.balancer.drain(Set.of(SqueezedFleet.address(server))))),
                server == 0 ? "left the rotation" : "left its pool");
    }

    @Test
    void clientsThatIgnoreWeightsGiveNoLimit() {
        fleet.obeyedFactor = 1;

        Squeeze test = fleet.squeeze();

        assertThat(test.knee()).isEmpty();
        assertThat(test.outcome()).contains("no more traffic");
        assertThat(test.steps()).allMatch(step -> step.factor() < 1.5);
    }

    @Test
    void tooLittleTrafficGivesNoLimitAndSaysWhatWasBorne() {
        Squeeze test = new SqueezedFleet(1, 2, 8, 0.08, 0.3).squeeze();

        assertThat(test.knee()).isEmpty();
        assertThat(test.wasAborted()).isFalse();
        assertThat(test.outcome()).contains("too little traffic");
        assertThat(test.mostBorne().orElseThrow().rps()).isBetween(48.0, 60.0);
    }

    @Test
    void capacityKeepsALimitUntilMoreIsBorne() {
        fleet.warmUp();
        var unused = fleet.balancer.review(fleet.balancer.summary(fleet.now()), fleet.now());
        CapacityEstimator capacity = fleet.balancer.capacity();
        DoubleUnaryOperator limitAfterBearing = rps -> {
            capacity.raiseLimit(SqueezedFleet.address(0), rps, 0.2, fleet.now());
            return capacity.status(fleet.now()).getLimit().getRps();
        };
        assertThat(limitAfterBearing.applyAsDouble(90)).isZero();

        capacity.limit(SqueezedFleet.address(0), 70, 0.14, fleet.now());

        assertThat(limitAfterBearing.applyAsDouble(60)).isEqualTo(70);
        assertThat(limitAfterBearing.applyAsDouble(90)).isEqualTo(90);
    }

    @Test
    void itRefusesWhatItCannotWatchOrIsInTrouble() {
        assertThat(refusal(fleet, 0)).isEmpty();
        assertThat(refusal(fleet, 9)).contains("not in its rotation");
        assertThat(refusal(new SqueezedFleet(1, 1, 8, 0.08, 0.5), 0)).contains("alone in its pool");
        assertThat(refusal(new SqueezedFleet(1, 5, 8, 8, 0.1), 0)).contains("under one request");
        assertThat(refusal(reporting(new Load(0.5, null, null, null, null, null)), 0))
                .contains("no figures", "(rps)");
        assertThat(refusal(reporting(new Load(0.5, null, null, null, 50.0, null)), 0))
                .contains("no figures", "(eps)");
        assertThat(refusal(reporting(new Load(null, null, null, null, 50.0, 0.0)), 0))
                .contains("no figures", "(inflight)");
        fleet.trouble = "outage";
        assertThat(refusal(fleet, 0)).contains("in trouble");
    }

    private Knee assertFindsTheLimit(Squeeze test, Sign sign) {
        assertThat(test.knee()).as(test.outcome()).isPresent();
        Knee knee = test.knee().orElseThrow();
        assertThat(knee.sign()).isEqualTo(sign);
        assertThat(knee.rps()).isCloseTo(squeezed.capacity(), withinPercentage(10));
        assertThat(fleet.failedShare()).isLessThan(0.001);
        assertThat(test.factor()).isEqualTo(1);
        return knee;
    }

    private static void assertAborted(Squeeze test, String why) {
        assertThat(test.outcome()).contains(why);
        assertThat(test.wasAborted()).isTrue();
        assertThat(test.knee()).isEmpty();
        assertThat(test.factor()).isEqualTo(1);
    }

    /** When the weight first passes this factor. */
    private static Consumer<Squeeze> once(double factor, Runnable event) {
        AtomicBoolean done = new AtomicBoolean();
        return test -> {
            if (test.factor() > factor && !done.getAndSet(true)) {
                event.run();
            }
        };
    }

    private static SqueezedFleet reporting(Load load) {
        SqueezedFleet blind = new SqueezedFleet(1, 5, 8, 0.08, 0.5);
        blind.reports = interval -> load;
        return blind;
    }

    private static String refusal(SqueezedFleet of, int server) {
        return Eligibility.refusal(of.warmUp(), SqueezedFleet.address(server)).orElse("");
    }
}
