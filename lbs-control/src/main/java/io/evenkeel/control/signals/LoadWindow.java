package io.evenkeel.control.signals;

import com.google.common.collect.Comparators;

/** The mean of an endpoint's signals over some rounds. */
final class LoadWindow {
    private Signal last = Signal.NONE;
    private double busy;
    private double queue;
    private double under;
    private int count;

    /** The freshest of them, so that a stuck reporter stays one. */
    private Signal.Freshness freshest = Signal.Freshness.OLD;

    /** Returns news only if the window {@code ends}, or if the server fails requests, which is no matter of luck. */
    Signal add(Signal signal, boolean ends) {
        if (!signal.isMeasured()) {
            return signal;
        }
        busy += Math.exp(signal.busy());
        queue += Math.exp(signal.queue());
        under += signal.under();
        count++;
        freshest = Comparators.min(freshest, signal.freshness());
        if (ends) {
            last = mean(signal, freshest);
            busy = 0;
            queue = 0;
            under = 0;
            count = 0;
            freshest = Signal.Freshness.OLD;
            return last;
        }
        if (signal.health() == Signal.Health.FAILING) {
            return mean(signal, signal.freshness());
        }
        // Even in the first window, one that fails needs the others to be compared with.
        Signal known = last.isMeasured() ? last : mean(signal, freshest);
        return signal.isFresh() ? known.asPending() : known.asOld();
    }

    private Signal mean(Signal latest, Signal.Freshness freshness) {
        return new Signal(
                Math.log(busy / count),
                Math.log(queue / count),
                latest.queueing(),
                latest.penalty(),
                under / count,
                latest.requests() * count,
                latest.health(),
                freshness,
                latest.cold());
    }
}
