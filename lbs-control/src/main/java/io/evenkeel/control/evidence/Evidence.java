package io.evenkeel.control.evidence;

import io.evenkeel.api.Figure;
import io.evenkeel.api.Load;
import io.evenkeel.api.Measurement.Observer;
import io.evenkeel.control.checkpoint.InboxState;
import io.evenkeel.control.statistics.Sample;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * All that has been measured of one endpoint. Each figure comes from the origins that give it and are not silent, and is
 * their mean where there are several. What its host says counts only while it does not say the same itself. Times are monotonic nanoseconds.
 */
public final class Evidence {
    /** A reporter that samples more slowly than it sends repeats itself. Beyond this, the load is just steady. */
    static final int RESENDS = 5;

    private final List<Inbox> inboxes = new ArrayList<>(1);
    private final SlowFigures slow = new SlowFigures();
    private final CallEvidence calls = new CallEvidence();
    private Reading reading = Reading.NONE;
    private boolean varies;
    private int repeats;

    public Evidence() {}

    public Evidence(List<InboxState> state, long now) {
        state.forEach(inbox -> inboxes.add(new Inbox(inbox, now)));
        reading = new Reading(merge(inbox -> true, inbox -> inbox.means), Load.NONE, false, false, 0, 0);
    }

    /** Takes the endpoint's own figures, or those of its host that are not {@linkplain #overrules overruled}. */
    public void add(String origin, Observer observer, Load load, long now, long interval) {
        if (observer == Observer.ENDPOINT && !inboxes.isEmpty()) {
            inboxes.removeIf(inbox -> inbox.fromHost && covers(load, inbox.latest()));
        }
        inboxOf(origin, observer == Observer.HOST).add(load, now, interval);
    }

    /** Whether the endpoint itself gives all of these figures of its host's. */
    public boolean overrules(Load fromHost, long now, long interval) {
        return inboxes.stream()
                .anyMatch(inbox ->
                        !inbox.fromHost && inbox.isHeard(now, interval, interval) && covers(inbox.latest(), fromHost));
    }

    public CallEvidence calls() {
        return calls;
    }

    /** Whether it has no figures but those of clients. */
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
        Predicate<Inbox> heard = inbox -> inbox.isHeard(now, interval, assumedPeriod);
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

    /** Each origin's last measurement, merged. Clients give the figures that nobody else does. */
    public Load latest() {
        Load own = merge(inbox -> true, inbox -> inbox.latest);
        Load seen = calls.figures();
        return seen.isEmpty() ? own : Load.of(figure -> (own.has(figure) ? own : seen).value(figure));
    }

    /** Those that a figure of {@link #latest} comes from. */
    public List<String> origins(Figure figure) {
        List<String> own = inboxes.stream()
                .filter(inbox -> !Double.isNaN(inbox.latest[figure.index()]))
                .map(inbox -> inbox.origin)
                .toList();
        return own.isEmpty() && calls.figures().has(figure) ? List.of(calls.origin()) : own;
    }

    public List<InboxState> snapshot(long now) {
        return inboxes.stream().map(inbox -> inbox.snapshot(now)).toList();
    }

    private static boolean covers(Load load, Load other) {
        return Figure.ALL.stream().filter(other::has).allMatch(load::has);
    }

    private Inbox inboxOf(String origin, boolean fromHost) {
        for (Inbox inbox : inboxes) {
            if (inbox.origin.equals(origin)) {
                return inbox;
            }
        }
        Inbox inbox = new Inbox(origin, fromHost);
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
