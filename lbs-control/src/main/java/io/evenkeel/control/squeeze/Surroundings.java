package io.evenkeel.control.squeeze;

import com.google.common.collect.Lists;
import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.pools.Pool;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A service as a round has left it.
 *
 * @param rows its table's, with their ordinary weights
 * @param trouble in words, something that is wrong with the service; null if nothing is
 */
public record Surroundings(
        ServiceConfig config,
        List<Pool> pools,
        List<Endpoint> rows,
        @Nullable String trouble) {
    /** Empty unless the address is in rotation. */
    Optional<Member> member(Address address) {
        return rotation().filter(member -> member.address().equals(address)).findAny();
    }

    Stream<Member> rotation() {
        return pools.stream().flatMap(pool -> pool.members().stream());
    }

    /** Those whose traffic the member's weight can take, and itself. Empty if it has left the rotation, or restarted. */
    List<Member> poolOf(Member member) {
        return pools.stream()
                .map(Pool::members)
                .filter(members -> members.contains(member))
                .findAny()
                .orElse(List.of());
    }

    /** The member's part of its pool's weight. */
    double share(Member member) {
        return weight(member)
                / poolOf(member).stream().mapToDouble(this::weight).sum();
    }

    double weight(Member member) {
        int row = Collections.binarySearch(Lists.transform(rows, Endpoint::address), member.address());
        return row < 0 ? 0 : rows.get(row).weight();
    }
}
