package io.evenkeel.control.simulation;

import io.evenkeel.api.RoutingTable;
import java.util.function.IntPredicate;

/** The callers of a model fleet, who differ in size. Endpoints go by number. */
interface ModelClients {
    /** The standard deviation of the log of a client's size. */
    double SIZE_SPREAD = 0.5;

    /** How these clients divide their requests, over the demand at the start. */
    Split split(RoutingTable table, IntPredicate reachable);

    /** Sets a zone's demand to this multiple of what it was at first. */
    default void crowd(int zone, double factor) {}

    /**
     * Where requests go.
     *
     * @param crossing the fraction that leave their client's zone
     */
    @SuppressWarnings("ArrayRecordComponent")
    record Split(double[] byEndpoint, double crossing) {}
}
