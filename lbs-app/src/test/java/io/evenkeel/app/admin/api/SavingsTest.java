package io.evenkeel.app.admin.api;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.app.admin.api.DetailJson.Row;
import io.evenkeel.proto.v1.ServiceSummary;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import org.junit.jupiter.api.Test;

class SavingsTest {
    @Test
    void noMachineIsSavedByWeightsThatMoveNoLoad() {
        ServiceSummary uneven = ServiceSummary.newBuilder().setMaxOverAvg(1.33).build();

        assertThat(saved(uneven.toBuilder().setRoundRobinMaxOverAvg(1.7)).orElseThrow())
                .isGreaterThan(1);
        assertThat(saved(uneven.toBuilder().setRoundRobinMaxOverAvg(1.33))).hasValue(0);
        assertThat(saved(uneven.toBuilder().setSuspects(1))).isEmpty();
    }

    private static OptionalDouble saved(ServiceSummary.Builder summary) {
        return Savings.of(summary.build(), List.of(row(5_000, 0.8), row(15_000, 0.4)), false);
    }

    private static Row row(int weight, double load) {
        return new Row(
                "", "", "", Map.of(), weight, "active", false, false, false, null, null, null, load, null, null, null);
    }
}
