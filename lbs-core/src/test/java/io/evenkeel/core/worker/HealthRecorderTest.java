package io.evenkeel.core.worker;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Address;
import io.evenkeel.api.ServiceStatus;
import io.evenkeel.api.Suspicion;
import io.evenkeel.control.Round;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HealthRecorderTest {
    @Test
    void itCountsEverySuspectAndNamesTheThreeWithTheLowestAddresses() {
        Map<Address, Suspicion> suspects = new HashMap<>();
        for (int n : List.of(10, 2, 11, 1, 3)) {
            suspects.put(Address.parse("10.0.0." + n + ":80"), n == 2 ? Suspicion.NO_WORK : Suspicion.LOAD_FELL);
        }
        HealthRecorder recorder = new HealthRecorder(() -> 0);

        recorder.round(
                new Round(null, Round.Outcome.STEPPED, List.of()),
                () -> new ServiceStatus(null, 0, Map.of(), Map.of(), null, null, null, suspects));

        assertThat(recorder.health().getSummary().getSuspects()).isEqualTo(5);
        assertThat(recorder.health().getFirstSuspectsList())
                .containsExactly(
                        "10.0.0.1:80: " + Suspicion.LOAD_FELL.words(),
                        "10.0.0.2:80: " + Suspicion.NO_WORK.words(),
                        "10.0.0.3:80: " + Suspicion.LOAD_FELL.words());
    }
}
