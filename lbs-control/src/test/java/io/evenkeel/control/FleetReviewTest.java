package io.evenkeel.control;

import static io.evenkeel.control.Rig.address;
import static io.evenkeel.control.Rig.cpu;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.api.Calls;
import io.evenkeel.api.Figure;
import io.evenkeel.api.FigureOrigins;
import io.evenkeel.api.FleetReview;
import io.evenkeel.api.FleetReview.Extent;
import io.evenkeel.api.Load;
import io.evenkeel.api.Measurement;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FleetReviewTest {
    private Rig rig = new Rig();
    private FleetReview review;

    @Test
    void aLevelledFleetIsShownBesideWhatRoundRobinGaveIt() {
        double[] capacities = {0.5, 1, 1, 1, 1.5, 1.5};
        double underRoundRobin = 2
                / Arrays.stream(capacities)
                        .map(capacity -> 1 / capacity)
                        .average()
                        .orElseThrow();

        play(60, 6, i -> cpu(0.4 * rig.share(i) / capacities[i]));

        assertThat(rig.balancer.summary(rig.now).spread().maxOverAvg()).isLessThan(1.05);
        assertThat(review.roundRobin()).isCloseTo(underRoundRobin, within(0.05));
    }

    @Test
    void weightsThatClientsIgnoreAreGivenNoCredit() {
        play(3, 4, i -> new Load(i == 0 ? 0.6 : 0.4, null, null, null, 100.0, 0.0));

        assertThat(rig.share(0)).isLessThan(0.95);
        assertThat(review.roundRobin()).isCloseTo(0.6 / 0.45, within(1e-9));
    }

    @ParameterizedTest
    @CsvSource({"20, true", "4, false"})
    void aFailingEndpointIsLeftOutOfTheEstimateUnlessItIsMuchOfTheFleet(int size, boolean estimated) {
        play(
                20,
                size,
                i -> new Load(
                        0.4 * rig.share(i), null, null, null, 100 * rig.share(i), i == 0 ? 50 * rig.share(i) : 0));

        assertThat(review.roundRobin() != null && Math.abs(review.roundRobin() - 1) < 0.01)
                .isEqualTo(estimated);
    }

    @Test
    void nothingIsEstimatedFromRequestsInFlight() {
        play(5, 4, i -> new Load(null, null, null, 5.0 + i, 100.0, 0.0));

        assertThat(review.busiest()).isEqualTo(address(3));
        assertThat(review.roundRobin()).isNull();
    }

    @Test
    void theBusiestIsDatedFromWhenItGrewHot() {
        rig = new Rig(Rig.BY_REPORT, Map.of("round_robin", 100.0));
        play(3, 4, i -> cpu(0.4));
        play(1, 4, i -> cpu(i == 2 ? 0.6 : 0.4));
        long began = rig.now;

        play(5, 4, i -> cpu(i == 2 ? 0.7 : 0.4));

        assertThat(review.busiest()).isEqualTo(address(2));
        assertThat(review.busiestSince()).isEqualTo(began);
        assertThat(review.hot()).containsOnlyKeys(address(2));
    }

    @Test
    void aFailingEndpointStaysNamedThroughIdlenessAndSilenceUntilItShowsSuccesses() {
        play(3, 4, i -> calls(100, i == 1 ? 40 : 0));
        assertThat(review.failures().endpoints().get(address(1))).isCloseTo(0.4, within(0.01));
        assertThat(review.eps()).isEqualTo(40);

        play(30, 4, i -> i == 1 ? calls(0, 0) : calls(100, 0));
        assertThat(review.failures().endpoints()).containsOnlyKeys(address(1));

        play(6, 4, i -> null);
        assertThat(review.failures().endpoints()).containsOnlyKeys(address(1));

        play(3, 4, i -> calls(100, 0));
        assertThat(review.failures().endpoints()).isEmpty();
    }

    @Test
    void chanceMakesNoEndpointFailing() {
        Random random = new Random(7);
        for (int round = 0; round < 300; round++) {
            play(
                    1,
                    20,
                    i -> calls(
                            20, random.doubles(100).filter(draw -> draw < 0.03).count() / 5.0));

            assertThat(review.failures().endpoints()).isEmpty();
        }
    }

    @Test
    void errorsEverywhereBlameNoEndpointAndNearlyAllAreAnOutage() {
        play(3, 4, i -> calls(100, 30));
        assertThat(review.failures().extent()).isEqualTo(Extent.MANY);
        assertThat(review.failures().endpoints()).isEmpty();

        play(12, 4, i -> calls(100, 100));
        assertThat(review.failures().extent()).isEqualTo(Extent.NEARLY_ALL);

        play(12, 4, i -> calls(100, 0));
        assertThat(review.failures().extent()).isEqualTo(Extent.FEW);
    }

    @Test
    void anOutageNamesItsEndpointsWithOrWithoutTrafficUntilItEnds() {
        play(3, 4, i -> calls(100, 100));
        play(60, 4, i -> i == 0 ? calls(0, 0) : calls(100, 100));
        assertThat(review.failures().endpoints()).hasSize(4);

        play(20, 4, i -> i == 0 ? calls(0, 0) : calls(100, 0));
        assertThat(review.failures().endpoints()).isEmpty();
    }

    @Test
    void oneEndpointThatIsWellShowsAllTheOthersToBeFailing() {
        play(3, 5, i -> calls(100, i == 4 ? 0 : 100));

        assertThat(review.failures().extent()).isEqualTo(Extent.FEW);
        assertThat(review.failures().endpoints()).hasSize(4).doesNotContainKey(address(4));
    }

    @Test
    void chanceMakesNoEndpointTheStandardForAFleetThatFailsAlike() {
        Random random = new Random(7);
        play(3, 40, i -> calls(2, 1));
        for (int round = 0; round < 200; round++) {
            play(1, 40, i -> calls(2, random.ints(10, 0, 2).sum() / 5.0));

            assertThat(review.failures().extent()).isEqualTo(Extent.MANY);
        }
    }

    @Test
    void silenceIsAnOutageOnlyIfClientsCallsFail() {
        play(3, 4, i -> calls(100, 0));
        play(4, 4, i -> null);
        assertThat(review.failures().extent()).isEqualTo(Extent.FEW);

        play(2, 4, i -> {
            Load seen = new Load(null, null, null, 0.0, 10.0, 10.0);
            rig.balancer.measure(
                    new Measurement(
                            address(i),
                            "clients",
                            Measurement.Observer.CLIENTS,
                            seen,
                            List.of(new Calls(1, 0, 50, 50, 0, 0))),
                    rig.now);
            return null;
        });

        assertThat(review.failures().extent()).isEqualTo(Extent.NEARLY_ALL);
        assertThat(review.rps()).isEqualTo(40);
        assertThat(rig.balancer.origins(Figure.RPS)).isEqualTo(new FigureOrigins(List.of("clients"), 4, 0));
        assertThat(rig.balancer.origins(Figure.CPU)).isEqualTo(new FigureOrigins(List.of(), 0, 0));
    }

    @Test
    void anEndpointAtWhichCallsPileUpIsStallingUntilItAnswersAgain() {
        rig.play(1, 4, i -> Load.NONE);
        for (int round = 1; round <= 6; round++) {
            double waiting = 50 * round;
            seenByClients(i -> i == 2 ? new Calls(1, 0, 0, 0, waiting, 50) : new Calls(1, 100, 0, 0, 1, 0));
        }
        assertThat(review.stalling()).containsOnlyKeys(address(2));
        assertThat(review.failures().endpoints()).isEmpty();

        for (int round = 0; round < 60; round++) {
            seenByClients(i -> new Calls(1, 100, 0, 0, 1, 0));
        }
        assertThat(review.stalling()).isEmpty();
        assertThat(rig.balancer.summary(rig.now).holding()).startsWith("no load is measured");
    }

    @Test
    void aFleetWithNextToNoLoadIsIdleHoweverUnevenItsUpkeep() {
        play(3, 4, i -> cpu(0.001 + 0.004 * i));

        assertThat(review.idle()).isTrue();
        assertThat(review.hot()).isEmpty();
        assertThat(review.roundRobin()).isNull();
    }

    private void play(int rounds, int endpoints, IntFunction<Load> loads) {
        for (int round = 0; round < rounds; round++) {
            rig.play(1, endpoints, loads);
            review = rig.balancer.review(rig.balancer.summary(rig.now), rig.now);
        }
    }

    private void seenByClients(IntFunction<Calls> calls) {
        play(1, 4, i -> {
            Calls own = calls.apply(i);
            Load seen = new Load(null, null, null, own.waiting(), own.ended() / 5, own.failed() / 5);
            rig.balancer.measure(
                    new Measurement(address(i), "clients", Measurement.Observer.CLIENTS, seen, List.of(own)), rig.now);
            return Load.NONE;
        });
    }

    private static Load calls(double rps, double eps) {
        return new Load(0.4, null, null, null, rps, eps);
    }
}
