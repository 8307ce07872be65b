package io.evenkeel.core.worker;

import io.evenkeel.api.Address;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the routing DB says of one service's drains.
 *
 * @param addresses as last read from any store; null if they never were, and the table's stand
 * @param revision of the stored value that a write may replace; 0 without one
 * @param lost whether the store lacks a usable value, so that the drains in force are to be written to it
 */
record StoredDrains(@Nullable Set<Address> addresses, long revision, boolean lost) {
    static final StoredDrains ABSENT = new StoredDrains(null, 0, true);
}
