package io.evenkeel.control.overflow;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.evenkeel.api.OverflowSettings;
import io.evenkeel.proto.v1.pools.DatacenterLoad;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OverflowHandoverTest {
    private static final long ROUND = 5_000_000_000L;

    @ParameterizedTest
    @ValueSource(doubles = {1, 0.5, 0.1})
    void aNewOwnerKeepsTheWeightsWhateverPartOfHomeIsSilent(double heard) {
        Map<String, Double> published = Map.of("west", 0.2, "north", 0.1);
        Overflow overflow = new Overflow("east", published, heard);
        overflow.configure(Optional.of(new OverflowSettings(List.of("west", "north"), 0.8)));

        // At first it knows no load at all, and then only its own.
        DatacenterLoad atTheMark = DatacenterLoad.newBuilder()
                .setEndpoints(10)
                .setLoad(0.8)
                .setLagSeconds(9)
                .build();
        for (int round = 0; round < 4; round++) {
            overflow.step(
                    round == 0 ? DatacenterLoad.getDefaultInstance() : atTheMark,
                    Set.of("west", "north"),
                    round * ROUND);
            Map<String, Double> weights = overflow.asWeights(heard);
            published.forEach((name, weight) -> assertThat(weights.get(name)).isCloseTo(weight, within(1e-6)));
        }
    }
}
