package io.evenkeel.core.trouble;

import com.google.common.base.Ascii;
import io.evenkeel.proto.v1.Event;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rules of one kind of log. Several processes may record one happening, and a new owner may record what the last one did,
 * so an event that only repeats the state of its subject is dropped.
 *
 * @param maxBytes the oldest events go when it would be larger than this, as stored
 * @param repeatsWithin a repeat that comes later than this is kept, since the end between the two may have gone unrecorded
 */
public record EventLog(int maxBytes, Duration repeatsWithin) {
    public static final EventLog OF_SERVICE = new EventLog(6 << 10, Duration.ofDays(365));
    public static final EventLog OF_DATACENTER = new EventLog(24 << 10, Duration.ofMinutes(1));

    private static final int MAX_TEXT = 400;
    private static final int MAX_LISTED = 8;

    public static Event.Builder event(long time, String kind, String label, String text) {
        return Event.newBuilder()
                .setTime(time)
                .setKind(kind)
                .setLabel(label)
                .setText(Ascii.truncate(text, MAX_TEXT, "..."));
    }

    /** The first few, in order, and how many more there are. */
    public static String list(Collection<? extends Comparable<?>> names) {
        String first =
                names.stream().sorted().limit(MAX_LISTED).map(Object::toString).collect(Collectors.joining(", "));
        return names.size() > MAX_LISTED ? first + " and " + (names.size() - MAX_LISTED) + " more" : first;
    }

    /** Oldest first. Merging the same events again changes nothing. */
    public List<Event> merge(List<Event> some, List<Event> others) {
        Map<List<String>, Event> states = new HashMap<>();
        Deque<Event> kept = new ArrayDeque<>();
        int bytes = 0;
        for (Event event : Stream.concat(some.stream(), others.stream())
                .distinct()
                .sorted(Comparator.comparingLong(Event::getTime))
                .toList()) {
            if (event.hasBegan()) {
                if (repeats(states.get(identity(event)), event)) {
                    continue;
                }
                states.put(identity(event), event);
            }
            kept.add(event);
            bytes += event.getSerializedSize();
        }
        while (bytes > maxBytes) {
            bytes -= kept.remove().getSerializedSize();
        }
        return List.copyOf(kept);
    }

    /** The beginnings that have no end. */
    static List<Event> open(List<Event> events) {
        Map<List<String>, Event> states = new HashMap<>();
        events.stream().filter(Event::hasBegan).forEach(event -> states.put(identity(event), event));
        return states.values().stream().filter(Event::getBegan).toList();
    }

    /** For a trouble's event, that of the trouble. */
    static List<String> identity(Event event) {
        return List.of(event.getKind(), event.getService(), event.getSubject());
    }

    private boolean repeats(@Nullable Event last, Event event) {
        return last != null
                && last.getBegan() == event.getBegan()
                && last.getLabel().equals(event.getLabel())
                && event.getTime() - last.getTime() <= repeatsWithin.toMillis();
    }
}
