package io.evenkeel.core.trouble;

import com.google.common.collect.Maps;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.api.trouble.TroubleKind;
import io.evenkeel.api.trouble.Troubles;
import io.evenkeel.proto.v1.Event;
import io.evenkeel.proto.v1.TroubleStatus;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.event.Level;

/**
 * Turns what is wrong now into what began and ended. From that one comparison come each trouble's start, its events, its log
 * lines and its metric. Safe for many threads.
 */
public final class TroubleTracker {
    /** How long a new owner has to find again what the last one had found. */
    static final Duration REDISCOVERY = Duration.ofMinutes(1);

    private static final String METRIC = "evenkeel.trouble";

    private final InstantSource clock;
    private final Consumer<Event> events;
    private final Logger log;
    private final MultiGauge gauges;
    private Map<List<String>, TroubleStatus> standing = Map.of();
    private final Map<List<String>, Event> inherited = new HashMap<>();
    private long inheritedUntil;
    private volatile Map<Tags, Integer> counts = Map.of();
    private List<TroubleKind> alwaysCounted = List.of();

    /** {@code events} must not block. */
    public TroubleTracker(InstantSource clock, Consumer<Event> events, Logger log, MeterRegistry meters) {
        this.clock = clock;
        this.events = events;
        this.log = log;
        gauges = MultiGauge.builder(METRIC).register(meters);
    }

    /** Gives every kind a series with no service, so that a query can tell calm from a mistake. For one tracker of a process. */
    public synchronized void countEveryKind() {
        alwaysCounted = List.of(TroubleKind.values());
    }

    /** Takes everything that is wrong now. */
    public synchronized void update(List<Trouble> found) {
        long now = clock.millis();
        Map<List<String>, TroubleStatus> next = new LinkedHashMap<>();
        found.forEach(trouble -> next.putIfAbsent(Troubles.identity(trouble.toProto()), trouble.toProto()));
        // Where one trouble gives way to another, the log's last word is the one that stands.
        Maps.filterKeys(standing, identity -> !next.containsKey(identity))
                .values()
                .forEach(ended -> emit(TroubleEvents.ended(ended, now), false));
        next.replaceAll((identity, trouble) -> follow(trouble, standing.get(identity), now));
        standing = next;
        if (now >= inheritedUntil) {
            inherited.values().forEach(began -> emit(TroubleEvents.notFoundAgain(began, now), false));
            inherited.clear();
        }
        count(standing.values());
    }

    /** Takes the log that earlier owners left. A trouble that it has open keeps its start, if it is found again soon. */
    public synchronized void inherit(List<Event> earlier) {
        inheritedUntil = clock.millis() + REDISCOVERY.toMillis();
        for (Event began : EventLog.open(earlier)) {
            List<String> identity = EventLog.identity(began);
            if (standing.containsKey(identity)) {
                standing.computeIfPresent(
                        identity,
                        (same, trouble) -> trouble.toBuilder()
                                .setSince(Math.min(trouble.getSince(), began.getTime()))
                                .build());
            } else if (TroubleEvents.isOfTrouble(began)) {
                inherited.put(identity, began);
            }
        }
    }

    public synchronized List<TroubleStatus> standing() {
        return List.copyOf(standing.values());
    }

    /** Removes its series until the next update, and ends nothing. */
    public synchronized void withdrawMeters() {
        count(List.of());
    }

    private TroubleStatus follow(TroubleStatus trouble, @Nullable TroubleStatus before, long now) {
        if (before != null) {
            TroubleEvents.changes(before, trouble, now).forEach(change -> emit(change, false));
            return trouble.toBuilder().setSince(before.getSince()).build();
        }
        Event earlier = inherited.remove(Troubles.identity(trouble));
        emit(TroubleEvents.began(trouble, now), !Troubles.isNotice(trouble));
        return trouble.toBuilder()
                .setSince(earlier == null ? now : earlier.getTime())
                .build();
    }

    private void emit(Event event, boolean warns) {
        log.atLevel(warns ? Level.WARN : Level.INFO)
                .log("{}: {}", event.getService(), event.getText().replace('\n', ' '));
        events.accept(event);
    }

    private void count(Collection<TroubleStatus> troubles) {
        Map<Tags, Integer> next = new HashMap<>();
        alwaysCounted.forEach(kind -> next.put(tags(Trouble.of(kind, "").toProto()), 0));
        troubles.forEach(trouble -> next.merge(tags(trouble), Math.max(1, trouble.getTotalAffected()), Integer::sum));
        Map<Tags, Integer> before = counts;
        counts = next;
        if (!next.keySet().equals(before.keySet())) {
            gauges.register(next.keySet().stream()
                    .map(tags -> MultiGauge.Row.of(tags, () -> counts.getOrDefault(tags, 0)))
                    .collect(Collectors.toList()));
        }
    }

    private static Tags tags(TroubleStatus trouble) {
        return Tags.of("kind", trouble.getKind(), "severity", trouble.getSeverity(), "service", trouble.getService());
    }
}
