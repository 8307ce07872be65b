package io.evenkeel.proxy;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import io.evenkeel.api.Address;
import io.evenkeel.api.Report;
import io.evenkeel.proto.v1.LoadReport;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reports that wait for a worker: the newest of each endpoint. Services take turns, and each one's reports leave in a row,
 * so the longer the backlog, the less a worker pays for each. Not thread-safe.
 */
final class Backlog {
    /** An older report would pass for fresh, and could bring back an endpoint that is gone. */
    static final Duration MAX_AGE = Duration.ofSeconds(30);

    /**
     * From this size on, reports wait in their wire form. As it came, one is some fifteen objects, and a proxy that fell
     * behind would spend half its time collecting those, and so stay behind. One that keeps up is spared the encoding.
     */
    static final int ENCODE_FROM = 20_000;

    /** A report in either form. */
    private sealed interface Waiting {
        ReceivedReport received();

        /** By the reporter's clock. */
        @Nullable
        Instant time();

        long takenAt();
    }

    /** A report, and when the proxy took it, in monotonic nanoseconds. */
    record ReceivedReport(Report report, long takenAt) implements Waiting {
        @Override
        public ReceivedReport received() {
            return this;
        }

        @Override
        public @Nullable Instant time() {
            return report.time();
        }
    }

    private record Encoded(ByteString report, @Nullable Instant time, long takenAt) implements Waiting {
        Encoded(ReceivedReport received) {
            this(received.report().toProto().toByteString(), received.time(), received.takenAt());
        }

        @Override
        public ReceivedReport received() {
            try {
                return new ReceivedReport(Report.fromProto(LoadReport.parseFrom(report)), takenAt);
            } catch (InvalidProtocolBufferException e) {
                throw new IllegalStateException("these bytes never left the process", e);
            }
        }
    }

    /** By service and address, each in order of arrival. */
    private final Map<String, Map<Address, Waiting>> waiting = new LinkedHashMap<>();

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
    void add(ReceivedReport received) {
        add(
                received.report().service(),
                received.report().address(),
                size < ENCODE_FROM ? received : new Encoded(received));
    }

    boolean holds(Report report) {
        return waiting.getOrDefault(report.service(), Map.of()).containsKey(report.address());
    }

    /** Hands each service's reports to the backlog that it now belongs to, in the form that they have. */
    void redistribute(Function<String, Backlog> backlogOf) {
        for (String service : List.copyOf(waiting.keySet())) {
            Backlog other = backlogOf.apply(service);
            if (!other.equals(this)) {
                Map<Address, Waiting> reports = Objects.requireNonNull(waiting.remove(service));
                size -= reports.size();
                turnLeft = 0;
                reports.forEach((address, report) -> other.add(service, address, report));
            }
        }
    }

    /** Drops every report that is too old. */
    void expire(long now) {
        int before = size;
        size = 0;
        for (Map<Address, Waiting> reports : waiting.values()) {
            reports.values().removeIf(report -> isExpired(report, now));
            size += reports.size();
        }
        waiting.values().removeIf(Map::isEmpty);
        expired.increment(before - size);
        turnLeft = size == before ? turnLeft : 0;
    }

    private void add(String name, Address address, Waiting next) {
        Map<Address, Waiting> service = waiting.computeIfAbsent(name, first -> new LinkedHashMap<>());
        Waiting present = service.put(address, next);
        if (present == null) {
            size++;
            return;
        }
        replaced.increment();
        if (isOlder(next, present)) {
            service.put(address, present);
        }
    }

    /** Removes and returns up to {@code most}, and drops those it passes that are too old. */
    List<ReceivedReport> take(int most, long now) {
        List<ReceivedReport> taken = new ArrayList<>(Math.min(most, size));
        while (size > 0 && taken.size() < most) {
            String service = waiting.keySet().iterator().next();
            Map<Address, Waiting> reports = Objects.requireNonNull(waiting.get(service));
            turnLeft = turnLeft > 0 ? turnLeft : reports.size();
            for (var all = reports.values().iterator(); turnLeft > 0 && taken.size() < most; size--, turnLeft--) {
                Waiting report = all.next();
                if (isExpired(report, now)) {
                    expired.increment();
                } else {
                    taken.add(report.received());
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

    private static boolean isExpired(Waiting report, long now) {
        return now - report.takenAt() > MAX_AGE.toNanos();
    }

    private static boolean isOlder(Waiting one, Waiting other) {
        Instant time = one.time();
        Instant otherTime = other.time();
        // A goodbye may bear the same time as the report before it, which may come back from a failed delivery.
        return (time != null && otherTime != null && !time.equals(otherTime))
                ? time.isBefore(otherTime)
                : one.takenAt() - other.takenAt() < 0;
    }
}
