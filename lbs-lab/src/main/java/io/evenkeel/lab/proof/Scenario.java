package io.evenkeel.lab.proof;

import java.time.Duration;

/**
 * Who calls, with what, and for how long.
 *
 * @param clients Envoys, each of which gets an equal share of the load at random
 * @param subset how many backends each of them knows; 0 for all
 * @param work how long the mean request takes at speed 1. The longer, the fewer requests the host must carry.
 * @param step how long each load is offered
 */
record Scenario(int clients, int subset, Duration work, Duration step) {
    /** The requests a second that would keep every slot of twelve machines busy. */
    double capacity() {
        return 12 * 1.5 * Slots.COUNT * 1e9 / work.toNanos();
    }

    /** In milliseconds. */
    double p99Limit() {
        return 4.0 * work.toMillis();
    }

    @Override
    public String toString() {
        return clients
                + (clients == 1 ? " Envoy " : " Envoys ")
                + (subset == 0 ? "with full lists" : "on subsets of " + subset)
                + ", " + work.toMillis() + " ms of work a request";
    }
}
