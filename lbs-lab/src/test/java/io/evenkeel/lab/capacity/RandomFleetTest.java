package io.evenkeel.lab.capacity;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A few of the benchmark's fleets. It counts how many in a hundred are within 10%, and this bounds every one more loosely. */
class RandomFleetTest {
    private static final int FLEETS = 3;
    private static final int ROUNDS = 300;

    @ParameterizedTest
    @EnumSource
    void capacityIsNearTheTruthAndTheAdvisedFleetHoldsItsPeak(FleetKind kind) {
        // Under equal weights one endpoint decides: its error is not averaged out, and an added one may be slower than
        // any seen.
        double most = Trial.TARGET * (kind == FleetKind.ROUND_ROBIN ? 1.05 : 1);
        for (long seed = 1; seed <= FLEETS; seed++) {
            Trial trial = Trial.run(kind, Traces.NONE, ROUNDS, seed);

            assertThat(trial.busiestWhenCut()).as("seed %s", seed).isBetween(0.4, most);
            if (kind != FleetKind.CPU_ALONE) {
                assertThat(trial.error()).as("seed %s", seed).isBetween(-0.15, 0.05);
            }
        }
    }
}
