package io.evenkeel.proxy;

import io.evenkeel.api.Address;
import io.evenkeel.api.Report;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Reports that wait for a worker: the newest of each endpoint. Services take turns, and each one's reports leave in a row,
 * so the longer the backlog, the less a worker pays for each. Not thread-safe.
 */
final class Backlog {
    /** An older report would pass for fresh, and could bring back an endpoint that is gone. */
    static final Duration MAX_AGE = Duration.ofSeconds(30);

    /** A report, and when the proxy took it, in monotonic nanoseconds. */
    record Held(Report report, long takenAt) {}

    /** By service and address, each in order of arrival. The values are {@link Packed}. */
    private final Map<String, Map<Address, byte[]>> waiting = new LinkedHashMap<>();

    private final Counter replaced;
    private final Counter expired;
    private int size;
    /** What the first service may still send. A turn outlasts a batch, or small services would starve a large one. */
    private int turnLeft;

    Backlog(MeterRegistry meters) {
        replaced = meters.counter("evenkeel.proxy.dropped", "reason", "replaced");
        expired = meters.counter("evenkeel.proxy.dropped", "reason", "expired");
    }

    int size() {
        return size;
    }

    /** A replacement keeps its predecessor's place, so a frequent reporter is not pushed back for ever. */
    void add(Held held) {
        Map<Address, byte[]> service = waiting.computeIfAbsent(held.report().service(), first -> new LinkedHashMap<>());
        byte[] present = service.put(held.report().address(), Packed.of(held));
        if (present == null) {
            size++;
            return;
        }
        replaced.increment();
        if (isOlder(held, present)) {
            service.put(held.report().address(), present);
        }
    }

    /** Removes and returns up to {@code most}, and drops those it passes that are too old. */
    List<Held> take(int most, long now) {
        List<Held> taken = new ArrayList<>(Math.min(most, size));
        while (size > 0 && taken.size() < most) {
            String service = waiting.keySet().iterator().next();
            Map<Address, byte[]> reports = Objects.requireNonNull(waiting.get(service));
            turnLeft = turnLeft > 0 ? turnLeft : reports.size();
            for (var all = reports.entrySet().iterator(); turnLeft > 0 && taken.size() < most; size--, turnLeft--) {
                Map.Entry<Address, byte[]> report = all.next();
                if (now - Packed.takenAt(report.getValue()) > MAX_AGE.toNanos()) {
                    expired.increment();
                } else {
                    taken.add(Packed.unpack(service, report.getKey(), report.getValue()));
                }
                all.remove();
            }
            if (turnLeft == 0) {
                waiting.remove(service);
                if (!reports.isEmpty()) {
                    waiting.put(service, reports);
                }
            }
        }
        return taken;
    }

    private static boolean isOlder(Held one, byte[] other) {
        Instant time = one.report().time();
        Instant otherTime = Packed.time(other);
        // A goodbye may bear the same time as the report before it, which may come back from a failed delivery.
        return (time != null && otherTime != null && !time.equals(otherTime))
                ? time.isBefore(otherTime)
                : one.takenAt() - Packed.takenAt(other) < 0;
    }
}
