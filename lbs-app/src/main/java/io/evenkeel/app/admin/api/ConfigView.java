package io.evenkeel.app.admin.api;

import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.core.trouble.EventLog;
import io.evenkeel.core.trouble.ServiceTroubles;
import io.evenkeel.db.Changes;
import io.evenkeel.db.Folder;
import io.evenkeel.db.StoreSubscription;
import io.evenkeel.db.config.StoredService;
import io.evenkeel.proto.v1.Event;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The stored settings with their refusals and tombstones, from a watch, so that a status costs the store nothing and
 * works while it is down. The watch starts with the first reader, which most proxies never have.
 */
public final class ConfigView implements AutoCloseable {
    private static final Duration FIRST_READ_TIMEOUT = Duration.ofSeconds(2);

    private final Folder<StoredService> folder;
    private final Map<String, StoredService> services = new ConcurrentHashMap<>();
    private final Map<String, List<Trouble>> troubles = new ConcurrentHashMap<>();
    private final Consumer<Event> onRevision;
    private final AtomicBoolean waited = new AtomicBoolean();
    private final CountDownLatch read = new CountDownLatch(1);
    private @Nullable StoreSubscription watch;
    private Set<String> given = Set.of();

    /** {@code onRevision} is told of each revision as it is replaced. */
    public ConfigView(Folder<StoredService> folder, Consumer<Event> onRevision) {
        this.onRevision = onRevision;
        this.folder = folder;
    }

    /** By name. Absent until the store has answered, which is not the same as there being none. */
    Optional<Map<String, StoredService>> services() {
        if (read.getCount() > 0 && !waited.getAndSet(true)) {
            follow();
            var unused = Uninterruptibles.awaitUninterruptibly(read, FIRST_READ_TIMEOUT);
        }
        return read.getCount() == 0 ? Optional.of(Collections.unmodifiableMap(services)) : Optional.empty();
    }

    /**
     * What is wrong with the files of these services. A trouble that was given once is given until it is mended, so that a change
     * of owner does not pass for its end. Does not block, and has one caller at a time.
     */
    public List<Trouble> troubles(Predicate<String> wanted) {
        follow();
        Map<String, List<Trouble>> now = new TreeMap<>(troubles);
        now.keySet().removeIf(service -> !given.contains(service) && !wanted.test(service));
        given = now.keySet();
        return now.values().stream().flatMap(List::stream).toList();
    }

    /** That of the settings in effect, if any are stored. */
    static Optional<Event> revision(StoredService stored) {
        return Optional.ofNullable(stored.accepted())
                .map(StoredService.Accepted::revision)
                .map(revision -> EventLog.event(
                                revision.time().toEpochMilli(),
                                "revision",
                                "rev " + revision.number(),
                                "Its settings became revision " + revision.number() + " (" + revision.cause() + ").")
                        .setService(stored.service())
                        .build());
    }

    @Override
    public synchronized void close() {
        if (watch != null) {
            watch.close();
        }
        watch = () -> {};
    }

    private synchronized void follow() {
        if (watch == null) {
            watch = folder.watch(this::apply);
        }
    }

    private void apply(Changes<StoredService> changes) {
        changes.put().forEach((name, stored) -> {
            StoredService before = services.put(name, stored.value());
            List<Trouble> found = ServiceTroubles.ofFile(stored.value());
            troubles.compute(name, (same, old) -> found.isEmpty() ? null : found);
            // Readers add the revision in effect to a service's log, so one need be stored only once it is replaced.
            Optional.ofNullable(before)
                    .flatMap(ConfigView::revision)
                    .filter(replaced -> !revision(stored.value()).equals(Optional.of(replaced)))
                    .ifPresent(onRevision);
        });
        services.keySet().removeAll(changes.removed());
        troubles.keySet().removeAll(changes.removed());
        read.countDown();
    }
}
