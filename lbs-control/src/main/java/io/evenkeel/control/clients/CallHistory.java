package io.evenkeel.control.clients;

import io.evenkeel.api.Calls;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongPredicate;

/** Each client's recent calls to one endpoint. */
final class CallHistory {
    /** What is left of a client's word after a round in which it made no call. */
    private static final double MEMORY = 0.5;

    /** The past counts for as many calls as the present, or this. So few calls add up, and a busy past cannot hide a hang. */
    private static final double FEW_CALLS = 10;

    private static final double FORGOTTEN = 0.1;
    private static final Calls NONE = new Calls(0, 0, 0, 0, 0, 0);

    private final Map<Long, Calls> recent = new HashMap<>(2);
    private List<Calls> latest = List.of();

    /** Call in each round in which its pool has news, or has no client left, even with none. */
    void add(List<Calls> news) {
        latest = news;
        if (recent.isEmpty() && news.isEmpty()) {
            return;
        }
        recent.replaceAll((client, past) -> faded(past, latest(other -> other == client)));
        recent.values().removeIf(past -> past.ended() < FORGOTTEN);
        news.forEach(calls -> recent.merge(calls.client(), calls, Calls::plus));
    }

    Set<Long> clients() {
        return recent.keySet();
    }

    /** Of the last few rounds, with the older counting for less. */
    Calls recent(LongPredicate clients) {
        return sum(recent.values(), clients);
    }

    /** The recent calls, less those of the one client whose absence most lowers the rate of failure, if others have called. */
    Calls undisputed() {
        Calls least = recent(client -> true);
        for (long accuser : least.failed() > 0 ? clients() : Set.<Long>of()) {
            Calls others = recent(client -> !Calls.overlap(client, accuser));
            least = others.ended() >= 1 && others.failed() * least.ended() < least.failed() * others.ended()
                    ? others
                    : least;
        }
        return least;
    }

    /** Of the last round alone. */
    Calls latest(LongPredicate clients) {
        return sum(latest, clients);
    }

    private static Calls faded(Calls past, Calls present) {
        double kept = Math.min(present.ended() > 0 ? 1 : MEMORY, Math.max(FEW_CALLS, present.ended()) / past.ended());
        return new Calls(past.client(), kept * past.answered(), kept * past.failed(), kept * past.excused(), 0, 0);
    }

    private static Calls sum(Collection<Calls> all, LongPredicate clients) {
        Calls sum = NONE;
        for (Calls calls : all) {
            sum = clients.test(calls.client()) ? sum.plus(calls) : sum;
        }
        return sum;
    }
}
