package io.evenkeel.lab.proof;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The arithmetic behind the proof's figures. */
class ProofTest {
    private Results results = new Results(400, 1);

    @Test
    void aMachineQueuesWhatItsSlotsCannotTakeAndIsBusyOnlyForWorkDone() {
        Slots slots = new Slots(2, 0);

        assertThat(IntStream.range(0, 5).mapToLong(i -> slots.book(200, 0).orElseThrow()))
                .containsExactly(100L, 100L, 100L, 100L, 200L);
        assertThat(List.of(slots.busy(50), slots.busy(200), slots.busy(900))).containsExactly(50.0, 125.0, 125.0);
    }

    @Test
    void aMachineRefusesWhatWouldWaitTooLong() {
        Slots slots = new Slots(1, 0);
        for (int i = 0; i < Slots.COUNT; i++) {
            assertThat(slots.book(Slots.LONGEST_WAIT + 1, 0)).isPresent();
        }

        assertThat(slots.book(1, 0)).isEmpty();
        assertThat(slots.book(1, 1)).isPresent();
    }

    @Test
    void quickRefusalsImproveNoPercentile() {
        Measurement measurement = new Measurement(List.of());
        for (int i = 0; i < 100; i++) {
            measurement.answered(i >= 2, i >= 2 ? 50_000_000 : 1000);
        }

        assertThat(measurement.result().p90()).isCloseTo(50, within(0.1));
        assertThat(measurement.result().p99()).isInfinite();
    }

    @Test
    void thePeersSubsetsGiveEveryBackendEquallyManyClients() {
        List<Integer> fleet = IntStream.range(0, 12).boxed().toList();
        Multiset<Integer> clients = HashMultiset.create();

        IntStream.range(0, 24).forEach(client -> clients.addAll(Envoys.subset(fleet, 4, client, 1)));

        assertThat(fleet).allMatch(backend -> clients.count(backend) == 8);
    }

    @Test
    void theMostLoadHeldLiesJustBelowTheFirstStepThatFailed() {
        add(Contender.ROUND_ROBIN, 50, 1, 200);
        add(Contender.ROUND_ROBIN, 60, 1, Double.POSITIVE_INFINITY);
        add(Contender.ROUND_ROBIN, 70, 1, 200);
        add(Contender.PER_CONNECTION, 50, 1, 401);

        assertThat(results.mostLoadHeld(Contender.ROUND_ROBIN)).isCloseTo(55, within(1e-9));
        assertThat(results.mostLoadHeld(Contender.PER_CONNECTION)).isZero();
    }

    @Test
    void aFigureIsTheMedianOfTheRunsAndARunWithoutItIsTheWorst() {
        results = new Results(400, 3);
        DoubleStream.of(100, 900, 300).forEach(p99 -> add(Contender.ROUND_ROBIN, 50, 1, p99));
        add(Contender.ROUND_ROBIN, 60, 1, 100);

        assertThat(results.mostLoadHeld(Contender.ROUND_ROBIN)).isCloseTo(52.5, within(1e-9));
    }

    @Test
    void aPeerThatWinsIsNamed() {
        tieOnLatencyButFor(300);
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        PrintStream out = new PrintStream(text, true, UTF_8);
        assertThat(results.judge(out)).isTrue();

        tieOnLatencyButFor(299);

        assertThat(results.judge(out)).isFalse();
        assertThat(text.toString(UTF_8).lines().filter(line -> line.startsWith("MISSED")))
                .hasSize(2)
                .allMatch(line -> line.contains("p99 at 85%") && line.contains("full scan"));
    }

    private void tieOnLatencyButFor(double fullScanAt85) {
        results = new Results(400, 1);
        for (Contender contender : Contender.values()) {
            for (int load : Results.COMPARED_AT) {
                add(
                        contender,
                        load,
                        contender.isPeer ? 1.2 : 1.01,
                        contender == Contender.LEAST_OF_ALL && load == 85 ? fullScanAt85 : 300);
            }
        }
    }

    private void add(Contender contender, int percent, double maxOverAvg, double p99) {
        results.add(contender, percent, new Measurement.Result(maxOverAvg, 100, 150, p99, 1000, 0));
    }
}
