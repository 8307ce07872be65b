package io.evenkeel.control.pools;

import io.evenkeel.control.membership.Member;
import java.util.List;

/**
 * Members whose share of the service's traffic is set by callers or by a split, and not by the law.
 *
 * @param shard empty for those that are in none
 * @param side of a split
 * @param rows each member's place in the rotation
 */
@SuppressWarnings("ArrayRecordComponent")
public record Pool(String shard, String side, List<Member> members, int[] rows) {
    public static Pool empty(String side) {
        return new Pool("", side, List.of(), new int[0]);
    }

    /** Stays the same while members come and go. No label has a control character, so no two pools have one name. */
    public String name() {
        return side.isEmpty() ? shard : shard + '\n' + side;
    }

    public int size() {
        return rows.length;
    }
}
