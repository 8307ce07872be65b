package io.evenkeel.control.clients;

import io.evenkeel.api.Calls;
import io.evenkeel.control.statistics.Sample;
import java.util.List;
import java.util.function.LongPredicate;

/**
 * How a pool treats some of its clients. Each figure is a lower quartile, so that the healthy are the standard even when most
 * are sick, and what all share counts against none.
 */
final class CallBaseline {
    /** In standard deviations. Thousands of endpoints are judged in each round, and next to none may fail by chance. */
    private static final double CHANCE = 4;

    /** A pile is more than this many times the usual, with room for chance and for a few long calls. */
    private static final double PILE = 3;

    private static final double LONG_CALLS = 2;

    private final LongPredicate clients;
    private final double usualExcess;
    private final double deviation;
    private final double usualWaiting;

    CallBaseline(List<CallLimit> pool, LongPredicate clients) {
        this.clients = clients;
        Sample excesses = new Sample(pool.size());
        Sample waiting = new Sample(pool.size());
        double failed = 0;
        double ended = 0;
        for (CallLimit endpoint : pool) {
            Calls recent = endpoint.history.recent(clients);
            if (recent.ended() >= 1) {
                excesses.add((recent.failed() - recent.excused()) / recent.ended());
            }
            if (recent.ended() >= 1 || recent.waiting() > 0) {
                waiting.add(endpoint.history.latest(clients).waiting());
            }
            // Failures that have been shown to be one endpoint's are no measure of chance.
            failed += endpoint.isCut() ? 0 : recent.failed();
            ended += endpoint.isCut() ? 0 : recent.ended();
        }
        usualExcess = excesses.size() > 0 ? Math.min(0, excesses.quantile(0.25)) : 0;
        usualWaiting = waiting.size() > 0 ? waiting.quantile(0.25) : 0;
        deviation = ended > 0 ? Math.sqrt(failed * (ended - failed)) / ended : 0;
    }

    /** Whether these clients have called it of late. */
    boolean knows(CallHistory endpoint) {
        return endpoint.recent(clients).ended() >= 1;
    }

    /**
     * The fraction of these clients' calls that an endpoint fails or leaves waiting, beyond what its pool and chance explain.
     *
     * @param share its weight, where the mean is 1
     * @param overlooked how many failures are not held against it
     */
    double harm(CallHistory endpoint, double share, double overlooked) {
        return Math.min(1, failing(endpoint.recent(clients), overlooked) + stalling(endpoint, share));
    }

    /** Whether far more calls wait for it than for the others. */
    boolean hasPile(CallHistory endpoint, double share) {
        double usual = usualWaiting * Math.max(1, share);
        return endpoint.latest(clients).waiting() > PILE * usual + CHANCE * Math.sqrt(usual) + LONG_CALLS;
    }

    private double failing(Calls recent, double overlooked) {
        double expected = recent.excused() + usualExcess * recent.ended();
        double excess =
                recent.failed() - Math.max(0, expected) - CHANCE * deviation * Math.sqrt(recent.ended()) - overlooked;
        return excess > 0 ? excess / recent.ended() : 0;
    }

    /**
     * A pile of waiting calls may be streams, which are meant to last. Those stand still whatever its weight, while other calls
     * are answered. So of an endpoint that answers, only the pile's growing or draining counts.
     */
    private double stalling(CallHistory endpoint, double share) {
        Calls latest = endpoint.latest(clients);
        // Where the usual count is often zero, a handful passes for a pile. Beside many answers that is chance.
        if (!hasPile(endpoint, share) || latest.waiting() < Math.sqrt(latest.answered())) {
            return 0;
        }
        double stalled = latest.answered() == 0 ? latest.waiting() : Math.abs(latest.growth());
        return stalled / (stalled + latest.answered() + 1);
    }
}
