package io.evenkeel.lab.realservers;

import java.time.Duration;

/**
 * How a run is set up.
 *
 * @param rate the requests a second that each fleet gets
 * @param hostnames whether each machine reports a name of its own, and not the real one's
 */
record Settings(Duration interval, int rate, boolean hostnames) {
    /** Over less, one request or one 10 ms tick of the kernel's is a large part of a server's figure. */
    private static final Duration SHORTEST_WINDOW = Duration.ofSeconds(5);

    /** The rounds of a {@link Series#window}. */
    int window() {
        return (int) Math.ceil((double) SHORTEST_WINDOW.toNanos() / (double) interval.toNanos());
    }
}
