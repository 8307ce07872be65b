package io.evenkeel.lab.realservers;

import static io.evenkeel.lab.realservers.Check.Figure.BUSIEST;
import static io.evenkeel.lab.realservers.Check.Figure.MAX_OVER_AVG;
import static io.evenkeel.lab.realservers.Check.Figure.SICK_SHARE;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.lab.realservers.Phase.Kind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class CheckTest {
    private static final Sample LEVEL = round(100, 100);

    /** Its busiest machine uses 0.15 cores. */
    private static final Series ROUND_ROBIN = steady(round(150, 100));

    @Test
    void aSettledFleetMayBeFivePercentFromLevel() {
        assertThat(missed(settles(steady(round(106, 100))))).isEmpty();
        assertThat(missed(settles(steady(round(107, 100))))).containsExactly(MAX_OVER_AVG);
    }

    @Test
    void onlyTheLastTenRoundsMustBeLevel() {
        assertThat(missed(settles(levelExcept(9, round(175, 100), 1)))).isEmpty();
        assertThat(missed(settles(levelExcept(10, round(175, 100), 1)))).containsExactly(MAX_OVER_AVG);
    }

    @Test
    void aFleetThatIsStillChangingNeedNotBeLevel() {
        assertThat(missed(new Phase("replace", Kind.CHANGES, null, steady(round(150, 100)), ROUND_ROBIN)))
                .isEmpty();
    }

    @Test
    void oneWindowAFifthAboveRoundRobinsBusiestIsAMiss() {
        assertThat(missed(settles(levelExcept(3, round(179, 100), 1)))).isEmpty();
        assertThat(missed(settles(levelExcept(3, round(181, 100), 1)))).containsExactly(BUSIEST);
    }

    @Test
    void aWindowOfSeveralRoundsIsJudgedByItsMean() {
        assertThat(missed(settles(levelExcept(3, round(259, 100), 2)))).isEmpty();
        assertThat(missed(settles(levelExcept(3, round(261, 100), 2)))).containsExactly(BUSIEST);
    }

    @Test
    void besideASickServerTheBoundIsRoundRobinOverTheHealthyOnes() {
        // 150 × 6/5 × 1.2 = 216
        assertThat(missedWhileSick(Machine.B, LEVEL, round(215, 100))).isEmpty();
        assertThat(missedWhileSick(Machine.B, LEVEL, round(217, 100))).containsExactly(BUSIEST);
    }

    @Test
    void theSickServersOwnCpuIsNotJudged() {
        assertThat(missedWhileSick(Machine.A, LEVEL, round(900, 100))).isEmpty();
    }

    @Test
    void aSickServerThatHadLittleMayHaveAFifthMoreThanAnEqualShare() {
        // 125 of 625 is 1.2 sixths.
        assertThat(missedWhileSick(Machine.A, round(100, 50), round(0, 124))).isEmpty();
        assertThat(missedWhileSick(Machine.A, round(100, 50), round(0, 126))).containsExactly(SICK_SHARE);
    }

    @Test
    void aSickServerThatHadMuchMayHaveAFifthMoreThanItHad() {
        // 250 of 750 is a third, and 333 of 833 is 1.2 thirds.
        assertThat(missedWhileSick(Machine.A, round(100, 250), round(0, 332))).isEmpty();
        assertThat(missedWhileSick(Machine.A, round(100, 250), round(0, 335))).containsExactly(SICK_SHARE);
    }

    @Test
    void aFleetThatDidNoWorkIsNotLevel() {
        assertThat(missed(settles(steady(new Sample(1, Map.of(), Map.of(), 60)))))
                .containsExactly(MAX_OVER_AVG);
    }

    @Test
    void moreFailuresThanOneSickServerExplainsMeanThatTheHostIsOverloaded() {
        assertThat(steady(new Sample(1, Map.of(), Map.of(), 10)).overloaded(60)).isFalse();
        assertThat(steady(new Sample(1, Map.of(), Map.of(), 20)).overloaded(60)).isTrue();
    }

    private static List<Check.Figure> missed(Phase... phases) {
        return Check.of(List.of(phases)).stream()
                .filter(check -> !check.met())
                .map(Check::figure)
                .toList();
    }

    /** Only one round of the sick phase differs from level. */
    private static List<Check.Figure> missedWhileSick(Machine sick, Sample before, Sample worst) {
        return missed(
                settles(steady(before)), new Phase("hang", Kind.SICK, sick, levelExcept(3, worst, 1), ROUND_ROBIN));
    }

    private static Phase settles(Series evenkeel) {
        return new Phase("healthy", Kind.SETTLES, null, evenkeel, ROUND_ROBIN);
    }

    private static Series steady(Sample round) {
        return new Series(Collections.nCopies(20, round), 1);
    }

    private static Series levelExcept(int index, Sample round, int window) {
        List<Sample> rounds = new ArrayList<>(Collections.nCopies(20, LEVEL));
        rounds.set(index, round);
        return new Series(rounds, window);
    }

    /** A second in which the first machine has these figures, and each of the others 100 ms and 100 requests. */
    private static Sample round(int cpuMillis, long requests) {
        Map<Machine, Double> cpu = new EnumMap<>(Machine.class);
        Map<Machine, Long> sent = new EnumMap<>(Machine.class);
        for (Machine machine : Machine.values()) {
            cpu.put(machine, (machine == Machine.A ? cpuMillis : 100) / 1000.0);
            sent.put(machine, machine == Machine.A ? requests : 100);
        }
        return new Sample(1, cpu, sent, 0);
    }
}
