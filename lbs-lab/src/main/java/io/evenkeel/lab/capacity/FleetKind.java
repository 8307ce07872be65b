package io.evenkeel.lab.capacity;

/** What sets a random fleet apart. Unless it says otherwise, its endpoints count their requests and {@code pid} levels them. */
enum FleetKind {
    PLAIN,
    ROUND_ROBIN,
    /** Grows and shrinks to keep its mean load within a tenth of a level, as Kubernetes' autoscaler does. */
    AUTOSCALED,
    /** Each endpoint is replaced by a cold one, whose requests cost from 30% less to 40% more. */
    DEPLOYED,
    /** One endpoint begins to fail most of its requests, cheaply. */
    SICK,
    /** Only clients count requests, and those that do make from 30% to all of them. */
    SOME_CLIENTS,
    /** Nothing counts requests. */
    CPU_ALONE,
    /** Its owner is replaced near the end, by one that has only the stored state and the table. */
    NEW_OWNER
}
