package io.evenkeel.proxy;

import io.evenkeel.api.Address;
import io.evenkeel.api.Report;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reports that wait for a worker: the newest of each endpoint, first come first served. Not thread-safe. */
final class Backlog {
    /** An older report would pass for fresh, and could bring back an endpoint that is gone. */
    static final Duration MAX_AGE = Duration.ofSeconds(30);

    /** A report, and when the proxy took it, in monotonic nanoseconds. */
    record Held(Report report, long takenAt) {}

    private record Key(String service, Address address) {}

    private final Map<Key, Held> waiting = new LinkedHashMap<>();
    private final Counter replaced;
    private final Counter expired;

    Backlog(MeterRegistry meters) {
        replaced = meters.counter("evenkeel.proxy.dropped", "reason", "replaced");
        expired = meters.counter("evenkeel.proxy.dropped", "reason", "expired");
    }

    int size() {
        return waiting.size();
    }

    /** A replacement keeps its predecessor's place, so a frequent reporter is not pushed back for ever. */
    void add(Held held) {
        waiting.merge(new Key(held.report().service(), held.report().address()), held, (present, arriving) -> {
            replaced.increment();
            return isOlder(arriving, present) ? present : arriving;
        });
    }

    /** Removes and returns up to {@code most}, and drops those it passes that are too old. */
    List<Held> take(int most, long now) {
        List<Held> taken = new ArrayList<>(Math.min(most, waiting.size()));
        for (Iterator<Held> all = waiting.values().iterator(); all.hasNext() && taken.size() < most; ) {
            Held held = all.next();
            all.remove();
            if (now - held.takenAt() > MAX_AGE.toNanos()) {
                expired.increment();
            } else {
                taken.add(held);
            }
        }
        return taken;
    }

    private static boolean isOlder(Held one, Held other) {
        Instant time = one.report().time();
        Instant otherTime = other.report().time();
        // A goodbye may bear the same time as the report before it, which may come back from a failed delivery.
        return (time != null && otherTime != null && !time.equals(otherTime))
                ? time.isBefore(otherTime)
                : one.takenAt() - other.takenAt() < 0;
    }
}
