package io.evenkeel.control;

import static io.evenkeel.control.Rig.address;
import static io.evenkeel.control.Rig.cpu;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.api.Endpoint.State;
import io.evenkeel.api.Load;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.Metric;
import io.evenkeel.control.strategy.Strategies;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;

class EvidenceTest {
    private static final Load REQUESTS = new Load(null, null, null, 3.0, 100.0, 0.0);

    private final Rig rig = new Rig();

    private void measure(int endpoint, Load load) {
        rig.balancer.measure(new Measurement(address(endpoint), "other", load), rig.now);
    }

    private Load measured() {
        return rig.balancer.explain(address(0), rig.now).orElseThrow().measured();
    }

    @Test
    void twoOriginsNeverBlankEachOthersFiguresAndASilentOnesAreDropped() {
        for (int round = 0; round < 5; round++) {
            rig.play(1, 2, i -> cpu(0.5));
            measure(0, REQUESTS);
        }
        rig.play(1, 2, i -> cpu(0.5));
        assertThat(measured()).isEqualTo(new Load(0.5, null, null, 3.0, 100.0, 0.0));

        rig.play(5, 2, i -> cpu(0.5));

        assertThat(measured()).isEqualTo(cpu(0.5));
        assertThat(rig.row(0).state()).isEqualTo(State.ACTIVE);
    }

    @Test
    void aFigureIsActedOnOnceHoweverOftenAnotherOriginReports() {
        rig.play(1, 2, i -> Load.NONE);
        measure(0, cpu(0.9));
        measure(1, cpu(0.3));
        rig.play(1, 2, i -> REQUESTS);
        List<Integer> afterOneStep = rig.weights();

        rig.play(2, 2, i -> REQUESTS);

        assertThat(afterOneStep.get(0)).isLessThan(9000);
        assertThat(rig.weights()).isEqualTo(afterOneStep);
    }

    @Test
    void aGpuFigureThatRefreshesEverySixthReportBesideAFreshCpuIsActedOnOnce() {
        Rig fleet = new Rig(Rig.config(Rig.BY_REPORT, Rig.PID, Metric.CPU, Metric.GPU), Strategies.builtIn(), null);
        Random noise = new Random(1);
        double[] gpu = {0.8, 0.5, 0.5, 0.5};
        IntFunction<Load> loads = i -> new Load(0.3 + 1e-4 * noise.nextDouble(), gpu[i], null, null, null, null);
        fleet.play(1, 4, loads);

        double before = fleet.share(0);
        gpu[0] = 0.8 * before;
        fleet.play(1, 4, loads);
        double afterOneStep = fleet.share(0);
        fleet.play(5, 4, loads);

        assertThat(afterOneStep).isLessThan(before - 0.03);
        assertThat(fleet.share(0)).isCloseTo(afterOneStep, within(0.005));
        fleet.play(3, 4, loads);
        assertThat(fleet.share(0)).as("once it must be a steady load").isLessThan(afterOneStep - 0.03);
    }

    @Test
    void aMeasurementNeitherRegistersAnEndpointNorUndoesItsGoodbye() {
        rig.play(1, 2, i -> cpu(0.5));
        rig.report(0, Load.NONE, true, null);

        measure(0, cpu(0.5));
        measure(2, cpu(0.5));

        rig.refresh();
        assertThat(rig.weights()).containsExactly(0, 10_000);
    }
}
