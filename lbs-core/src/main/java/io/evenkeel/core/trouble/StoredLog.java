package io.evenkeel.core.trouble;

import io.evenkeel.db.Condition;
import io.evenkeel.db.Folder;
import io.evenkeel.db.Stored;
import io.evenkeel.db.UnreadableValueException;
import io.evenkeel.proto.v1.Event;
import io.evenkeel.proto.v1.Journal;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * One event log in the routing DB, and what this process has yet to add to it. An event can be read here at once, and is stored
 * when the store has room and the log's allowance of writes permits. Safe for many threads, of which one calls {@link #sync}.
 */
public final class StoredLog {
    /** A log is written this often at most, after a burst. So a flapping trouble costs the store a twelfth of what weights do. */
    static final Duration WRITE_PERIOD = Duration.ofMinutes(1);

    static final int BURST = 20;

    private final Folder<Journal> folder;
    private final String name;
    private final EventLog rules;
    private final LongSupplier clock;
    private final Consumer<StoredLog> onDue;
    private List<Event> stored = List.of();
    private List<Event> unstored = List.of();

    /** When the writes so far would have been allowed at one each period. */
    private long paidUntil;

    StoredLog(Folder<Journal> folder, String name, EventLog rules, LongSupplier clock, Consumer<StoredLog> onDue) {
        this.folder = folder;
        this.name = name;
        this.rules = rules;
        this.clock = clock;
        this.onDue = onDue;
        paidUntil = clock.getAsLong();
    }

    /** Does not block. */
    public void record(Event event) {
        recordLazily(event);
        onDue.accept(this);
    }

    /** For an event that is not worth a write of its own. It is stored with the next. */
    public synchronized void recordLazily(Event event) {
        unstored = rules.merge(unstored, List.of(event));
    }

    /** Oldest first. */
    public synchronized List<Event> events() {
        return rules.merge(stored, unstored);
    }

    /** Takes what the store holds. If it has lost the log, what was read before is kept, and written back with the next event. */
    synchronized void observe(List<Event> latest) {
        stored = rules.merge(latest, stored);
        unstored = events().equals(stored) ? List.of() : unstored;
    }

    synchronized boolean hasUnstored() {
        return !unstored.isEmpty();
    }

    synchronized boolean mayWrite() {
        return !folder.isShortOfSpace() && paidUntil - clock.getAsLong() < BURST * WRITE_PERIOD.toNanos();
    }

    /**
     * Reads the stored log, and adds to it if it may. Blocks, and throws as a {@link Folder} does.
     *
     * @return whether it wrote
     */
    boolean sync() {
        long revision;
        try {
            Optional<Stored<Journal>> current = folder.get(name);
            observe(current.map(journal -> journal.value().getEventsList()).orElse(List.of()));
            revision = current.map(Stored::revision).orElse(0L);
        } catch (UnreadableValueException e) {
            if (e.newer()) {
                synchronized (this) {
                    observe(unstored);
                }
            }
            revision = e.revision();
        }
        if (!hasUnstored() || !mayWrite()) {
            return false;
        }
        List<Event> all = events();
        folder.put(name, Journal.newBuilder().addAllEvents(all).build(), Condition.atRevision(revision));
        synchronized (this) {
            long now = clock.getAsLong();
            paidUntil = now + Math.max(0, paidUntil - now) + WRITE_PERIOD.toNanos();
            observe(all);
        }
        return true;
    }
}
