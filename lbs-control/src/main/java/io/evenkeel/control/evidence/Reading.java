package io.evenkeel.control.evidence;

import io.evenkeel.api.Load;

/**
 * An endpoint's load as of one round.
 *
 * @param figures the latest means, whichever round they came in
 * @param news those of them that came since the last round; each measurement is news once
 * @param repeat whether they are exactly as they were before
 * @param resent whether that looks like an earlier measurement sent again, and not like a steady load
 * @param requests recent requests, as a count that halves each round
 * @param failures the failed among them
 */
public record Reading(Load figures, Load news, boolean repeat, boolean resent, double requests, double failures) {
    static final double MEMORY = 0.5;

    public static final Reading NONE = new Reading(Load.NONE, Load.NONE, false, false, 0, 0);

    public double requestsPerRound() {
        return requests * (1 - MEMORY);
    }
}
