package io.evenkeel.db;

import com.google.common.collect.Sets;
import java.util.Map;
import java.util.Set;

/**
 * One batch of a folder's watch. A name is in at most one of the three collections.
 *
 * @param identity sixteen hexadecimal digits, the same for every user of the store and prefix until it is wiped,
 *     restored or replaced. The first batch of each identity is the whole state, and its {@code removed} names what only
 *     the previous store held. Whoever serves clients should keep those while their owners write them again.
 * @param revision that of the folder's last write or deletion known here, or 0 if there never was one. Every change up
 *     to it has been delivered. Within an identity it never falls, and it means the same in every process. A value in
 *     {@code put} may be newer, in which case another batch follows.
 * @param unreadable names whose new value is damaged or of a newer format. Keep what you had for them.
 */
public record Changes<T>(
        String identity,
        long revision,
        Map<String, Stored<T>> put,
        Set<String> removed,
        Map<String, UnreadableValueException> unreadable) {

    /** Every name that this batch is about. */
    public Set<String> names() {
        return Sets.union(put.keySet(), Sets.union(removed, unreadable.keySet()));
    }
}
