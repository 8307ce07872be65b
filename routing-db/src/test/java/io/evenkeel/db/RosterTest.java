package io.evenkeel.db;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class RosterTest {
    private static final List<String> SERVICES =
            IntStream.range(0, 5_000).mapToObj(i -> "service-" + i).toList();

    @Test
    void anEmptyRosterHasNoOwner() {
        assertThat(Roster.EMPTY.ownerOf("checkout")).isEmpty();
    }

    @Test
    void ownersAreTheSameInEveryRelease() {
        Roster roster = workers(5);

        assertThat(SERVICES.stream()
                        .limit(40)
                        .map(service -> owner(roster, service).substring("worker-".length()))
                        .collect(Collectors.joining()))
                .isEqualTo("0124140333013231344040304320341344403202");
    }

    @Property(seed = "1", tries = 20)
    void servicesSpreadAsEvenlyAsChanceAllows(@ForAll @IntRange(min = 2, max = 30) int size) {
        Roster roster = workers(size);
        double mean = (double) SERVICES.size() / size;

        assertThat(SERVICES.stream()
                        .collect(Collectors.groupingBy(service -> owner(roster, service), Collectors.counting()))
                        .values())
                .hasSize(size)
                .allMatch(count -> Math.abs(count - mean) < 4 * Math.sqrt(mean));
    }

    @Property(seed = "2", tries = 20)
    void aJoinOrLeaveMovesOnlyThatMembersShare(@ForAll @IntRange(min = 1, max = 30) int size) {
        Roster without = workers(size);
        Roster with = workers(size + 1);

        assertThat(SERVICES)
                .filteredOn(service -> !owner(with, service).equals(owner(without, service)))
                .isNotEmpty()
                .allMatch(service -> owner(with, service).equals("worker-" + size));
    }

    private static Roster workers(int count) {
        return new Roster(IntStream.range(0, count)
                .mapToObj(i -> new Member("worker-" + i, ""))
                .toList());
    }

    private static String owner(Roster roster, String service) {
        return roster.ownerOf(service).orElseThrow().name();
    }
}
