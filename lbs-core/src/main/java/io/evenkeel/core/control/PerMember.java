package io.evenkeel.core.control;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A law's own state for each member in rotation, kept in the members' order so that a round needs no look-ups. */
final class PerMember<T> {
    private final Function<Member, T> initial;
    private List<Member> members = List.of();
    private List<T> states = List.of();

    PerMember(Function<Member, T> initial) {
        this.initial = initial;
    }

    @Nullable
    T find(Member member) {
        int place = members.indexOf(member);
        return place < 0 ? null : states.get(place);
    }

    List<T> of(List<Member> current) {
        if (!members.equals(current)) {
            Map<Member, T> kept = new HashMap<>();
            for (int i = 0; i < members.size(); i++) {
                kept.put(members.get(i), states.get(i));
            }
            states = new ArrayList<>(current.size());
            current.forEach(member -> states.add(kept.computeIfAbsent(member, initial)));
        }
        members = current;
        return states;
    }

    void carry(Checkpoint checkpoint, BiConsumer<T, Checkpoint> carry) {
        members = checkpoint.members(members);
        states = checkpoint.isReading() ? members.stream().map(initial).toList() : states;
        states.forEach(state -> carry.accept(state, checkpoint));
    }
}
