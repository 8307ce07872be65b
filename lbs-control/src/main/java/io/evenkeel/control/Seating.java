package io.evenkeel.control;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Keeps a law's own columns in the order of the members in rotation. */
final class Seating {
    private List<Member> members = List.of();

    /** Negative if the law has not seen it. */
    int rowOf(Member member) {
        return members.indexOf(member);
    }

    /** Rearranges the columns if the members have changed, and returns the rows that are new. */
    int[] follow(List<Member> current, Consumer<Columns> columns) {
        List<Member> before = members;
        members = current;
        if (before.equals(current)) {
            return new int[0];
        }
        Map<Member, Integer> rows = new HashMap<>();
        before.forEach(member -> rows.put(member, rows.size()));
        int[] sources = current.stream()
                .mapToInt(member -> rows.getOrDefault(member, Rearrangement.NEW))
                .toArray();
        columns.accept(new Rearrangement(sources, 0));
        return IntStream.range(0, sources.length)
                .filter(row -> sources[row] == Rearrangement.NEW)
                .toArray();
    }

    void carry(Checkpoint checkpoint) {
        members = checkpoint.members(members);
    }
}
