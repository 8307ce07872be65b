package io.evenkeel.control;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.api.Calls;
import io.evenkeel.api.FleetReview;
import io.evenkeel.api.Load;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.ServiceStatus;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A model of a TCP proxy, whose connections each bring the same work, and are given out by weight. */
class LongConnectionsTest {
    private static final double[] SPEEDS = {0.6, 1, 1.1, 1.3};

    private final Rig rig = new Rig();
    private final Random random = new Random(1);
    private double[] open = {50, 50, 50, 50};
    private double busy = 0.5;
    private boolean reported = true;
    private FleetReview review = FleetReview.NONE;

    @Test
    void whileNoConnectionEndsWeightsGoToWhereTheyWouldBeLevelAndWait() {
        play(200, 0);

        assertWeightsFollowSpeeds();
        assertThat(status().suspects()).isEmpty();
        assertThat(review.heldByConnections()).containsOnlyKeys(Rig.address(0));
        assertThat(review.heldByConnections().get(Rig.address(0)).due()).isCloseTo(30, within(2.0));

        play(1, 1);
        assertThat(play(20, 0)).isLessThan(1.05);
        assertThat(review.heldByConnections()).isEmpty();
    }

    @Test
    void withoutTheProxysReportsTheSameFleetWindsUp() {
        reported = false;

        play(20, 0);

        assertThat(rig.share(0)).isLessThan(SPEEDS[0] / 2);
    }

    @ParameterizedTest
    @CsvSource({"0.5, 0.01", "0.5, 0.05", "0.5, 0.3", "0.5, 0.6", "0.15, 0.01", "0.15, 0.1"})
    void atAnyTurnoverTheFleetIsLevelledAndNeverWorseThanItBegan(double load, double turnover) {
        busy = load;
        double first = maxOverAvg();

        assertThat(play(900, turnover)).isLessThan(1.05 * first);

        assertThat(play(50, turnover)).isLessThan(1.05);
        assertThat(status().suspects()).isEmpty();
    }

    @Test
    void anEndpointThatLostItsConnectionsIsNeitherASuspectNorFlooded() {
        play(100, 0.2);
        open[3] = 0;

        play(100, 0);

        assertWeightsFollowSpeeds();
        assertThat(status().suspects()).isEmpty();
        play(200, 0.03);
        assertThat(maxOverAvg()).isLessThan(1.05);
    }

    @Test
    void aFewConnectionsMoveNoWeight() {
        open = new double[] {2, 1, 1, 0};

        play(50, 0);

        assertThat(rig.weights()).containsOnly(10_000);
        assertThat(status().holding()).contains("too few connections");
    }

    private void assertWeightsFollowSpeeds() {
        assertThat(IntStream.range(0, open.length).mapToDouble(rig::share).toArray())
                .containsExactly(SPEEDS, within(0.04));
    }

    /** {@code turnover} of the connections are replaced in each round. Returns the greatest max/avg. */
    private double play(int rounds, double turnover) {
        double worst = 0;
        for (int round = 0; round < rounds; round++) {
            rig.pass(Rig.INTERVAL);
            double total = Arrays.stream(open).sum();
            for (int i = 0; i < open.length; i++) {
                double lasting = open[i] * (1 - turnover);
                open[i] = lasting + turnover * total * rig.share(i) / open.length;
                rig.report(
                        i,
                        Rig.cpu((0.002 + busy * open.length * open[i] / total / SPEEDS[i])
                                * (1 + 0.02 * random.nextGaussian())));
                if (reported) {
                    rig.balancer.measure(measurement(i, lasting), rig.now);
                }
            }
            rig.refresh();
            review = rig.balancer.review(status(), rig.now);
            worst = Math.max(worst, maxOverAvg());
        }
        return worst;
    }

    private Measurement measurement(int endpoint, double lasting) {
        return new Measurement(
                Rig.address(endpoint),
                "clients",
                Measurement.Observer.CLIENTS,
                new Load(null, null, null, open[endpoint], 0.0, 0.0),
                List.of(new Calls(1, 0, 0, 0, 0, 0, lasting)));
    }

    private ServiceStatus status() {
        return rig.balancer.summary(rig.now);
    }

    private double maxOverAvg() {
        var loads = IntStream.range(0, open.length)
                .mapToDouble(i -> open[i] / SPEEDS[i])
                .summaryStatistics();
        return loads.getMax() / loads.getAverage();
    }
}
