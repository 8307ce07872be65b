package io.evenkeel.control.evidence;

import io.evenkeel.api.Figure;
import io.evenkeel.api.Load;
import io.evenkeel.control.checkpoint.InboxState;
import io.evenkeel.control.statistics.Sample;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * All that has been measured of one endpoint. Each figure comes from the origins that give it and are not silent, and is
 * their mean where there are several. Times are monotonic nanoseconds.
 */
public final class Evidence {
    /** A reporter that samples more slowly than it sends repeats itself. Beyond this, the load is just steady. */
    static final int RESENDS = 5;

    private final List<Inbox> inboxes = new ArrayList<>(1);
    private final SlowFigures slow = new SlowFigures();
    private Reading reading = Reading.NONE;
    private boolean varies;
    private int repeats;

    public Evidence() {}

    public Evidence(List<InboxState> state, long now) {
        state.forEach(inbox -> inboxes.add(new Inbox(inbox, now)));
        reading = new Reading(merge(inbox -> true, inbox -> inbox.means), Load.NONE, false, false, 0, 0);
    }

    public void add(String origin, Load load, long now, long interval) {
        inboxOf(origin).add(load, now, interval);
    }

    public boolean isEmpty() {
        return inboxes.isEmpty();
    }

    public boolean hasNews() {
        for (Inbox inbox : inboxes) {
            if (inbox.pending) {
                return true;
            }
        }
        return false;
    }

    /** That of the origin heard last, which is mostly the most frequent. The evidence must not be empty. */
    public Cadence cadence() {
        Cadence newest = inboxes.get(0).cadence;
        for (Inbox inbox : inboxes) {
            newest = inbox.cadence.since(0) - newest.since(0) < 0 ? inbox.cadence : newest;
        }
        return newest;
    }

    /**
     * Makes this round's {@link #reading}, and returns whether any origin is still heard.
     *
     * @param assumedPeriod for an origin that has been heard only once
     */
    public boolean close(long now, long interval, long assumedPeriod) {
        Predicate<Inbox> heard = inbox -> inbox.pending
                || inbox.cadence.since(now)
                        <= Cadence.MISSED_PERIODS * Math.max(interval, inbox.cadence.periodOr(assumedPeriod));
        if (!hasNews()) {
            reading = new Reading(
                    reading.figures(),
                    Load.NONE,
                    reading.repeat(),
                    reading.resent(),
                    reading.requests(),
                    reading.failures());
            return inboxes.stream().anyMatch(heard);
        }
        Load figures = merge(heard, inbox -> inbox.means);
        Load news = inboxes.size() == 1 ? figures : merge(inbox -> inbox.pending, inbox -> inbox.means);
        inboxes.forEach(inbox -> inbox.pending = false);
        if (figures.equals(reading.figures())) {
            repeats = Math.min(repeats + 1, RESENDS + 1);
        } else {
            varies = !reading.figures().equals(Load.NONE);
            repeats = 0;
        }
        boolean resent = repeats > 0 && repeats <= RESENDS && varies;
        double requests = reading.requests();
        double failures = reading.failures();
        if (!resent) {
            double seconds = (double) Math.max(interval, cadence().periodOr(0)) / 1e9;
            double rps = figures.value(Figure.RPS) > 0 ? figures.value(Figure.RPS) : 0;
            requests = Reading.MEMORY * requests + rps * seconds;
            failures = Reading.MEMORY * failures
                    + (figures.value(Figure.EPS) > 0 ? Math.min(figures.value(Figure.EPS), rps) * seconds : 0);
        }
        Load measuredAnew = slow.withoutResent(news, reading.figures());
        reading = new Reading(figures, repeats > 0 ? news : measuredAnew, repeats > 0, resent, requests, failures);
        return true;
    }

    public Reading reading() {
        return reading;
    }

    /** Each origin's last measurement, merged. */
    public Load latest() {
        return merge(inbox -> true, inbox -> inbox.latest);
    }

    public List<InboxState> snapshot(long now) {
        return inboxes.stream().map(inbox -> inbox.snapshot(now)).toList();
    }

    private Inbox inboxOf(String origin) {
        for (Inbox inbox : inboxes) {
            if (inbox.origin.equals(origin)) {
                return inbox;
            }
        }
        Inbox inbox = new Inbox(origin);
        inboxes.add(inbox);
        return inbox;
    }

    private Load merge(Predicate<Inbox> counts, Function<Inbox, double[]> figures) {
        if (inboxes.size() == 1) {
            double[] only = figures.apply(inboxes.get(0));
            return Load.of(figure -> only[figure.index()]);
        }
        return Load.of(figure -> Sample.of(
                        inboxes, inbox -> counts.test(inbox) ? figures.apply(inbox)[figure.index()] : Double.NaN)
                .mean());
    }
}
