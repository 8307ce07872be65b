package io.evenkeel.db;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A group's members at one moment, and who owns what among them. Each member scores each key and the highest wins
 * (rendezvous hashing), so a join or leave moves only that member's share.
 *
 * <p>The score must never change: two releases that disagreed on it would both write.
 */
public final class GroupView {
    public static final GroupView EMPTY = new GroupView(List.of());

    private final List<GroupMember> members;
    private final long[] seeds;

    public GroupView(Collection<GroupMember> members) {
        this.members =
                members.stream().sorted(Comparator.comparing(GroupMember::name)).toList();
        this.seeds =
                this.members.stream().mapToLong(member -> hash(member.name())).toArray();
    }

    /** In order of name. */
    public List<GroupMember> members() {
        return members;
    }

    /** Empty only if there are no members. */
    public Optional<GroupMember> ownerOf(String key) {
        long hash = hash(key);
        int owner = -1;
        long best = 0;
        for (int i = 0; i < seeds.length; i++) {
            long score = mix(hash ^ seeds[i]);
            if (owner < 0 || score > best) {
                owner = i;
                best = score;
            }
        }
        return owner < 0 ? Optional.empty() : Optional.of(members.get(owner));
    }

    private static long hash(String text) {
        return Hashing.farmHashFingerprint64().hashBytes(text.getBytes(UTF_8)).asLong();
    }

    /** The finaliser of SplitMix64. */
    private static long mix(long value) {
        long z = (value ^ (value >>> 30)) * 0xbf58476d1ce4e5b9L;
        z = (z ^ (z >>> 27)) * 0x94d049bb133111ebL;
        return z ^ (z >>> 31);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof GroupView that && members.equals(that.members);
    }

    @Override
    public int hashCode() {
        return members.hashCode();
    }

    @Override
    public String toString() {
        return members.toString();
    }
}
