package io.evenkeel.control.pools;

import io.evenkeel.control.membership.Member;
import java.util.List;

/**
 * Members whose share of the service's traffic is set by callers, and not by weights.
 *
 * @param name stays the same while members come and go; empty for those that are in no shard
 * @param rows each member's place in the rotation
 */
@SuppressWarnings("ArrayRecordComponent")
public record Pool(String name, List<Member> members, int[] rows) {
    public int size() {
        return rows.length;
    }
}
