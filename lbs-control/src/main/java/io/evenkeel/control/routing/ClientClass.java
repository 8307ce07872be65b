package io.evenkeel.control.routing;

import com.google.common.primitives.ImmutableIntArray;

/**
 * Clients that get the same assignment.
 *
 * @param zone empty where the client's zone makes no difference
 * @param subset group by group, the rows of its endpoints in their pool; empty if it gets them all
 */
public record ClientClass(String zone, ImmutableIntArray subset) {
    /** A service has one class for each zone, or else about as many as it has clients. */
    public boolean isShared() {
        return subset.isEmpty();
    }
}
