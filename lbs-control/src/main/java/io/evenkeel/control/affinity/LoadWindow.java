package io.evenkeel.control.affinity;

import io.evenkeel.control.signals.Signal;

/**
 * The mean of a model server's signals over some rounds. Its load is a few requests that each last longer than a round, so one
 * round's luck is also the next one's. The law would take that for a change of speed, and a lull for a hung server.
 */
final class LoadWindow {
    static final int ROUNDS = 12;

    private Signal last = Signal.NONE;
    private double busy;
    private double queue;
    private double under;
    private int count;

    /** Returns news only if the window {@code ends}, or if the server fails requests, which is no matter of luck. */
    Signal add(Signal signal, boolean ends) {
        if (!signal.isMeasured()) {
            return signal;
        }
        busy += Math.exp(signal.busy());
        queue += Math.exp(signal.queue());
        under += signal.under();
        count++;
        if (ends) {
            last = mean(signal, Signal.Freshness.NEW);
            busy = 0;
            queue = 0;
            under = 0;
            count = 0;
            return last;
        }
        return signal.health() == Signal.Health.FAILING ? mean(signal, signal.freshness()) : last.asOld();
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
