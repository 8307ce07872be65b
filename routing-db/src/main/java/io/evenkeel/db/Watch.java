package io.evenkeel.db;

import io.evenkeel.db.store.Delta;
import io.evenkeel.db.store.Entry;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.StoreUnavailableException;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows one directory for ever. There is one way to recover, whatever went wrong: read the directory again and
 * deliver how it differs from what was delivered. A feed is not trusted to say that it has failed: every second we ask
 * the store where the directory stands, and a feed that stays short of that is replaced.
 */
final class Watch {
    private static final Logger log = LoggerFactory.getLogger(Watch.class);
    private static final Duration AUDIT = Duration.ofSeconds(1);
    private static final Duration RETRY = Duration.ofMillis(250);

    /** Is given only what differs from what it was given before. If it throws, it keeps that and is called again. */
    interface Listener {
        void changed(String identity, Delta delta);
    }

    /** How the keys of a directory go away. */
    enum Removals {
        /** Each removal moves the clock. One that does not is somebody deleting keys by hand. */
        BY_COMMIT,
        /** Removals do not move the clock, so an audit compares the names too. */
        BY_LEASE
    }

    private final Store store;
    private final StoreIdentity identities;
    private final String directory;
    private final Removals removals;
    private final Listener listener;
    private final Counter restarts;
    private final Counter replacements;

    // What the listener has been given.
    private final Map<String, Long> known = new HashMap<>();
    private String identity = "";
    private long revision;

    /** Whether the listener has dealt with all of that. */
    private boolean settled = true;

    Watch(
            Store store,
            StoreIdentity identities,
            String directory,
            Removals removals,
            Listener listener,
            MeterRegistry metrics) {
        this.store = store;
        this.identities = identities;
        this.directory = directory;
        this.removals = removals;
        this.listener = listener;
        this.restarts = metrics.counter("evenkeel.store.watch.restarts", "directory", directory);
        this.replacements = metrics.counter("evenkeel.store.replacements", "directory", directory);
    }

    /** Calls a listener from outside this module, whose bugs must not end a watch. */
    static <T> void deliver(String directory, Consumer<T> listener, T news) {
        try {
            listener.accept(news);
        } catch (RuntimeException e) {
            log.error("A listener to {} failed", directory, e);
        }
    }

    /** One life of a feed. Returns when it is time for another. */
    void run() throws InterruptedException {
        try {
            String current = identities.read();
            try (Store.Feed feed = store.watch(directory)) {
                if (catchUp(current, feed.next(Duration.ZERO).orElseThrow())) {
                    follow(feed);
                }
            }
        } catch (StoreUnavailableException e) {
            log.debug("The watch of {} broke", directory, e);
        }
        restarts.increment();
        Thread.sleep(RETRY.toMillis());
    }

    private boolean catchUp(String current, Delta whole) {
        if (!identities.read().equals(current)) {
            return false;
        }
        boolean sameStore = current.equals(identity);
        if (sameStore && whole.revision() < revision) {
            log.warn("{} went back from revision {} to {}", directory, revision, whole.revision());
            identities.retire(current);
            return false;
        }
        if (!sameStore && !identity.isEmpty()) {
            replacements.increment();
            log.warn("The routing DB was wiped, restored or replaced; reading {} afresh", directory);
        }
        Set<String> gone = new HashSet<>(known.keySet());
        gone.removeAll(whole.put().keySet());
        apply(current, new Delta(whole.revision(), whole.put(), gone));
        return true;
    }

    private void follow(Store.Feed feed) throws InterruptedException {
        Position expected = new Position(0, Set.of());
        long due = System.nanoTime() + AUDIT.toNanos();
        while (true) {
            Optional<Delta> delta = feed.next(AUDIT);
            if (delta.isPresent()) {
                if (isByHand(delta.get())) {
                    // It may be the start of a wipe, which must not pass for the deletion of every service.
                    Thread.sleep(AUDIT.toMillis());
                    return;
                }
                apply(identity, delta.get());
            } else if (revision < expected.revision()
                    || expected.gone().stream().anyMatch(known::containsKey)) {
                log.warn("The watch of {} fell silent at revision {}; reading it again", directory, revision);
                return;
            }
            if (System.nanoTime() - due >= 0) {
                Optional<Position> position = audit();
                if (position.isEmpty()) {
                    return;
                }
                expected = position.get();
                due = System.nanoTime() + AUDIT.toNanos();
            }
        }
    }

    private boolean isByHand(Delta delta) {
        return delta.revision() < revision
                || (removals == Removals.BY_COMMIT
                        && delta.revision() == revision
                        && delta.removed().stream().anyMatch(known::containsKey));
    }

    /** Where the directory stands in the store. Empty if that is no longer the store we have been following. */
    private Optional<Position> audit() {
        StoreKey clockKey = StoreKey.clockOf(directory);
        Map<StoreKey, Entry> found = store.get(List.of(StoreIdentity.KEY, clockKey));
        Entry id = found.get(StoreIdentity.KEY);
        long clock =
                Optional.ofNullable(found.get(clockKey)).map(Entry::revision).orElse(0L);
        if (id == null || !StoreIdentity.of(id).equals(identity) || clock < revision) {
            return Optional.empty();
        }
        Set<String> gone = new HashSet<>();
        if (removals == Removals.BY_LEASE) {
            gone.addAll(known.keySet());
            store.names(directory).forEach(gone::remove);
        }
        return Optional.of(new Position(clock, gone));
    }

    private void apply(String current, Delta delta) {
        boolean sameStore = current.equals(identity);
        Map<String, Entry> put = new HashMap<>(delta.put());
        if (sameStore) {
            put.entrySet().removeIf(entry -> entry.getValue().revision() == known.getOrDefault(entry.getKey(), 0L));
        }
        Set<String> removed = new HashSet<>(delta.removed());
        removed.retainAll(known.keySet());
        if (sameStore && settled && put.isEmpty() && removed.isEmpty() && delta.revision() == revision) {
            return;
        }
        removed.forEach(known::remove);
        put.forEach((name, entry) -> known.put(name, entry.revision()));
        identity = current;
        revision = delta.revision();
        settled = false;
        listener.changed(identity, new Delta(revision, put, removed));
        settled = true;
    }

    /** The directory's clock, and the names that we know and the store no longer has. */
    private record Position(long revision, Set<String> gone) {}
}
