package io.evenkeel.control.membership;

import com.google.common.collect.Maps;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A later stage's own state for each member in rotation, kept in the order of the rotation as members come and go. */
public final class PerMember<S> {
    private List<Member> members = List.of();
    private List<S> states = new ArrayList<>();

    /** The states of these members, which the caller may replace. Those of any others are dropped. */
    @CanIgnoreReturnValue
    @SuppressWarnings("ReferenceEquality") // A rotation is the same object until it changes.
    public List<S> of(List<Member> current, Function<Member, S> newcomer) {
        if (current != members) {
            Map<Member, S> known = asMap();
            states = current.stream()
                    .map(member -> known.computeIfAbsent(member, newcomer))
                    .collect(Collectors.toCollection(ArrayList::new));
            members = current;
        }
        return states;
    }

    /** Takes these states for those of these members. */
    public void set(List<Member> current, List<S> given) {
        if (current.size() != given.size()) {
            throw new IllegalArgumentException(given.size() + " states for " + current.size() + " members");
        }
        members = current;
        states = new ArrayList<>(given);
    }

    public @Nullable S get(Member member) {
        int row = Collections.binarySearch(members, member, Membership.BY_ADDRESS);
        return row >= 0 && members.get(row).equals(member) ? states.get(row) : null;
    }

    /** Like {@link #get}, with no search if the member is still at that row. */
    public @Nullable S get(Member member, int row) {
        return row < members.size() && members.get(row).equals(member) ? states.get(row) : get(member);
    }

    public List<S> states() {
        return states;
    }

    private Map<Member, S> asMap() {
        Map<Member, S> known = Maps.newHashMapWithExpectedSize(members.size());
        for (int row = 0; row < members.size(); row++) {
            known.put(members.get(row), states.get(row));
        }
        return known;
    }
}
