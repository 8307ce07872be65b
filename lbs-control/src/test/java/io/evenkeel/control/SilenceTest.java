package io.evenkeel.control;

import static io.evenkeel.control.Rig.address;
import static io.evenkeel.control.Rig.cpu;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.evenkeel.api.Endpoint.State;
import io.evenkeel.api.Load;
import io.evenkeel.api.OrcaSettings;
import io.evenkeel.control.Round.Outcome;
import io.evenkeel.testkit.Records;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SilenceTest {
    private final Rig rig = new Rig();

    @Test
    void aSilentEndpointKeepsItsWeightWhileTheOthersMove() {
        rig.balance(30, 2, 1, 1, 1, 1, 1, 1, 1);
        IntFunction<Load> allButFirst = i -> i == 0 ? null : cpu(Rig.BUSY * rig.share(i));
        rig.play(3, 8, allButFirst);
        assertThat(rig.row(0).state()).isEqualTo(State.ACTIVE);
        rig.play(2, 8, allButFirst);
        assertThat(rig.row(0).state()).isEqualTo(State.SILENT);
        int kept = rig.weight(0);

        rig.play(6, 8, i -> i == 1 ? cpu(2 * Rig.BUSY * rig.share(i)) : allButFirst.apply(i));

        assertThat(rig.weight(0)).isCloseTo(kept, within(1));
        assertThat(rig.weight(1)).isLessThan(rig.weight(2) * 3 / 4);
    }

    @ParameterizedTest
    @CsvSource({"3, false", "4, true"})
    void roundsAreSkippedWhenMoreThanFifteenPercentAreSilent(int silent, boolean skipped) {
        rig.play(3, 20, i -> cpu(0.5));
        rig.play(5, 20, i -> i < silent ? null : cpu(0.5));
        rig.play(4, 20, i -> i < silent ? null : cpu(i == 19 ? 0.9 : 0.5));

        assertThat(rig.weight(19) == 10_000).isEqualTo(skipped);
        assertThat(rig.balancer.status(rig.now).skippedRounds() > 0).isEqualTo(skipped);
        assertThat(rig.balancer.status(rig.now).holding())
                .isEqualTo(skipped ? "4 of 20 endpoints are silent, more than 15%" : null);
    }

    @Test
    void listedEndpointsThatHaveLongBeenDeadFreezeNobody() {
        rig.balancer.configure(Rig.config(Rig.LISTED, Rig.PID), rig.now);
        rig.balancer.list(Rig.listed(1, 1, 1, 1), rig.now);
        rig.balance(20, 1, 1, 1, 1);
        rig.balance(8, 0.5, 1);
        assertThat(rig.last.outcome()).isEqualTo(Outcome.SKIPPED);

        rig.balance(40, 0.5, 1);

        assertThat(rig.weight(1)).isCloseTo(2 * rig.weight(0), withinPercentage(3));
    }

    @Test
    void membershipDrainsAndSlowStartAdvanceThroughSkippedRounds() {
        rig.play(3, 4, i -> cpu(0.5));
        IntFunction<Load> loads = i -> i < 2 ? Load.NONE : cpu(0.5);
        rig.play(5, 4, loads);
        rig.balancer.drain(Set.of(address(3)));
        rig.play(14, 5, loads);

        assertThat(rig.last.outcome()).isEqualTo(Outcome.SKIPPED);
        assertThat(rig.weights()).containsExactly(10_000, 10_000, 10_000, 0, 10_000);
    }

    @Test
    void nobodyExpiresWhileEveryoneIsSilentNorAsTheyTrickleBack() {
        rig.play(5, 4, i -> cpu(0.5));
        rig.pass(500 * Rig.INTERVAL);
        assertThat(rig.last.outcome()).isEqualTo(Outcome.SKIPPED);
        rig.play(10, 1, i -> cpu(0.5));

        assertThat(rig.weights()).hasSize(4);
    }

    @Test
    void aFleetThatShrankShedsItsDeadAndCarriesOn() {
        rig.play(5, 10, i -> cpu(Rig.BUSY));
        rig.balance(11, 0.5, 1);
        assertThat(rig.weights()).hasSize(10);
        rig.balance(50, 0.5, 1);

        assertThat(rig.weights()).hasSize(2);
        assertThat(rig.weight(1)).isCloseTo(2 * rig.weight(0), withinPercentage(2));
    }

    @Test
    void anOrcaServerOnItsStockPeriodIsNotSilentAmongFasterOnes() {
        rig.balancer.configure(
                Records.with(Rig.config(Rig.LISTED, Rig.PID), "orca", Optional.of(OrcaSettings.DEFAULTS)), rig.now);
        rig.balancer.list(Rig.listed(1, 1, 1), rig.now);
        for (int report = 0; report < 3; report++) {
            rig.play(1, 3, i -> cpu(0.5));
            rig.play(5, 2, i -> cpu(0.5));
        }
        assertThat(rig.balancer.status(rig.now).skippedRounds()).isZero();

        rig.play(20, 2, i -> cpu(0.5));
        assertThat(rig.row(2).state()).isEqualTo(State.SILENT);
    }

    @Test
    void reportingEveryThirtySecondsIsNotSilence() {
        for (int report = 0; report < 20; report++) {
            rig.balance(1, 1, 2);
            rig.pass(5 * Rig.INTERVAL);
        }

        assertThat(rig.balancer.status(rig.now).skippedRounds()).isZero();
        assertThat(rig.weight(1)).isCloseTo(2 * rig.weight(0), withinPercentage(3));
    }
}
