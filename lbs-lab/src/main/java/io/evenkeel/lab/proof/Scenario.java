package io.evenkeel.lab.proof;

/**
 * Who calls.
 *
 * @param clients Envoys, each of which gets an equal share of the load at random
 * @param subset how many backends each of them knows; 0 for all
 */
record Scenario(int clients, int subset) {
    @Override
    public String toString() {
        return clients
                + (clients == 1 ? " Envoy " : " Envoys ")
                + (subset == 0 ? "with full lists" : "on subsets of " + subset);
    }
}
