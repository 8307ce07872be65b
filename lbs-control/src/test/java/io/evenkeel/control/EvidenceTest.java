package io.evenkeel.control;

import static io.evenkeel.control.Rig.address;
import static io.evenkeel.control.Rig.cpu;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Endpoint.State;
import io.evenkeel.api.Load;
import io.evenkeel.api.Measurement;
import java.util.List;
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
    void aMeasurementNeitherRegistersAnEndpointNorUndoesItsGoodbye() {
        rig.play(1, 2, i -> cpu(0.5));
        rig.report(0, Load.NONE, true, null);

        measure(0, cpu(0.5));
        measure(2, cpu(0.5));

        rig.refresh();
        assertThat(rig.weights()).containsExactly(0, 10_000);
    }
}
