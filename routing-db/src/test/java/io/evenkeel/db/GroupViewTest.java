package io.evenkeel.db;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class GroupViewTest {
    private static final List<String> SERVICES =
            IntStream.range(0, 5_000).mapToObj(i -> "service-" + i).toList();

    @Test
    void anEmptyGroupViewHasNoOwner() {
        assertThat(GroupView.EMPTY.ownerOf("checkout")).isEmpty();
    }

    @Test
    void ownersAreTheSameInEveryRelease() {
        GroupView groupView = workers(5);

        assertThat(SERVICES.stream()
                        .limit(40)
                        .map(service -> owner(groupView, service).substring("worker-".length()))
                        .collect(Collectors.joining()))
                .isEqualTo("0124140333013231344040304320341344403202");
    }

    @Property(seed = "1", tries = 20)
    void servicesSpreadAsEvenlyAsChanceAllows(@ForAll @IntRange(min = 2, max = 30) int size) {
        GroupView groupView = workers(size);
        double mean = (double) SERVICES.size() / size;

        assertThat(SERVICES.stream()
                        .collect(Collectors.groupingBy(service -> owner(groupView, service), Collectors.counting()))
                        .values())
                .hasSize(size)
                .allMatch(count -> Math.abs(count - mean) < 4 * Math.sqrt(mean));
    }

    @Property(seed = "2", tries = 20)
    void aJoinOrLeaveMovesOnlyThatMembersShare(@ForAll @IntRange(min = 1, max = 30) int size) {
        GroupView without = workers(size);
        GroupView with = workers(size + 1);

        assertThat(SERVICES)
                .filteredOn(service -> !owner(with, service).equals(owner(without, service)))
                .isNotEmpty()
                .allMatch(service -> owner(with, service).equals("worker-" + size));
    }

    private static GroupView workers(int count) {
        return new GroupView(IntStream.range(0, count)
                .mapToObj(i -> new GroupMember("worker-" + i, ""))
                .toList());
    }

    private static String owner(GroupView groupView, String service) {
        return groupView.ownerOf(service).orElseThrow().name();
    }
}
