package io.evenkeel.api.memory;

import io.evenkeel.api.DiscoveredEndpoint;
import java.util.List;

/** Says whether the heap has room for services and endpoints that no table has yet. Safe for many threads, and never blocks. */
public interface FleetRoom {
    /** If the service fits, it is counted until {@link #release}, whether or not it gets a table. */
    boolean hold(String service);

    void release(String service);

    /** Returns those that fit, which are counted from now on. */
    List<DiscoveredEndpoint> admitListed(String service, List<DiscoveredEndpoint> endpoints);
}
