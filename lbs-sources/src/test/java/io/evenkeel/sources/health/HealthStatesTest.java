package io.evenkeel.sources.health;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Address;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HealthStatesTest {
    private static final List<Address> FLEET = IntStream.rangeClosed(1, 20)
            .mapToObj(port -> Address.parse("127.0.0.1:" + port))
            .toList();
    private static final Address FIRST = FLEET.get(0);

    private final HealthStates states = new HealthStates(Set.of(), Set.of());

    @Test
    void anEndpointLeavesAfterThreeFailuresInARowAndReturnsAfterTwoPasses() {
        states.list(first(3));
        List.of(1, 1, 0, 1, 1).forEach(dead -> probe(3, dead));
        assertThat(states.out()).isEmpty();
        assertThat(states.isChanging(FIRST)).isTrue();

        probe(3, 1);
        assertThat(states.failing()).isEqualTo(Map.of(FIRST, "dead"));
        assertThat(states.isChanging(FIRST)).isFalse();

        List.of(0, 1, 0).forEach(dead -> probe(3, dead));
        assertThat(states.out()).containsExactly(FIRST);
        probe(3, 0);
        assertThat(states.out()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"1,1,0", "2,1,1", "2,2,0", "4,3,3", "20,15,15", "20,16,0", "20,20,0"})
    void whenNearlyAllFailAtOnceNoneLeaves(int size, int dead, int out) {
        states.list(first(size));
        probe(size, 0);
        IntStream.range(0, 10).forEach(round -> probe(size, dead));

        assertThat(states.out()).hasSize(out);
        assertThat(states.spared()).hasSize(dead - out);
    }

    @Test
    void afterTheProbersOutageTheEndpointThatIsReallyDeadLeaves() {
        states.list(first(5));
        IntStream.range(0, 5).forEach(round -> probe(5, 5));
        IntStream.range(0, 2).forEach(round -> probe(5, 1));

        assertThat(states.out()).containsExactly(FIRST);
        assertThat(states.spared()).isEmpty();
    }

    /** Probes begin and end in any order, and those that begin during the outage fail, however late they end. */
    @Property(seed = "1", tries = 200)
    void noOutageOfTheProberTakesOutAHealthyEndpoint(@ForAll @IntRange(min = 1, max = 20) int size, @ForAll long seed) {
        Random random = new Random(seed);
        HealthStates fleet = new HealthStates(first(size), Set.of());
        Map<Address, Boolean> underWay = new HashMap<>();
        int from = random.nextInt(200);
        int until = from + random.nextInt(400);
        for (int step = 0; step < 800; step++) {
            Address address = FLEET.get(random.nextInt(size));
            Boolean fails = underWay.remove(address);
            if (fails == null) {
                fleet.begin(address);
                underWay.put(address, step >= from && step < until);
            } else {
                assertThat(fleet.end(address, fails ? "unreachable" : null)).isFalse();
            }
        }
    }

    @Test
    void whatTheLastOwnerHadOutStaysOutEvenWhileNothingPasses() {
        HealthStates inherited = new HealthStates(first(3), first(1));
        inherited.list(first(3));
        for (Address address : first(3)) {
            inherited.begin(address);
            inherited.end(address, "unreachable");
        }

        assertThat(inherited.out()).containsExactly(FIRST);
    }

    @Test
    void aNewcomerWaitsForOnePassUnlessItIsNeededAtOnce() {
        states.list(first(2));
        assertThat(states.out()).isEmpty();

        states.list(first(3));
        assertThat(states.out()).containsExactly(FLEET.get(2));
        probe(3, 0);
        assertThat(states.out()).isEmpty();

        states.list(Set.copyOf(FLEET.subList(2, 5)));
        assertThat(states.out()).isEmpty();
    }

    @Test
    void aNewcomerThatFailsJoinsOnlyIfNearlyAllDo() {
        states.list(Set.copyOf(FLEET.subList(1, 5)));
        states.list(first(5));
        IntStream.range(0, 5).forEach(round -> probe(5, 1));
        assertThat(states.out()).containsExactly(FIRST);

        IntStream.range(0, 3).forEach(round -> probe(5, 5));
        assertThat(states.out()).isEmpty();
        assertThat(states.spared()).hasSize(5);

        IntStream.range(0, 2).forEach(round -> probe(5, 1));
        assertThat(states.out()).containsExactly(FIRST);
    }

    @Test
    void withoutProbesANewcomerJoinsAndOneThatLeftStaysOut() {
        HealthStates inherited = new HealthStates(first(3), first(1));
        inherited.list(first(4));

        assertThat(FLEET.subList(0, 4).stream().filter(inherited::skip)).containsExactly(FLEET.get(3));
        assertThat(inherited.out()).containsExactly(FIRST);
    }

    /** Probes each in turn. The first ones are dead. */
    private void probe(int size, int dead) {
        for (int i = 0; i < size; i++) {
            states.begin(FLEET.get(i));
            states.end(FLEET.get(i), i < dead ? "dead" : null);
        }
    }

    private static Set<Address> first(int count) {
        return Set.copyOf(FLEET.subList(0, count));
    }
}
