package io.evenkeel.config;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.evenkeel.config.file.ListedLimit;
import io.evenkeel.config.merge.Snapshot;
import io.evenkeel.db.Changes;
import io.evenkeel.db.UnreadableValueException;
import io.evenkeel.db.config.StoredService;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The aggregator's copy of the stored configuration, fed by the watch. It also remembers what a wiped store has lost. */
final class ConfigCache {
    /** {@code lost} has the services that only an earlier store held, and those whose stored value has been damaged. */
    record View(String identity, Snapshot snapshot, Map<String, StoredService> lost) {}

    // All guarded by this.
    private final Map<String, StoredService> services = new HashMap<>();
    private final Map<String, UnreadableValueException> unreadable = new HashMap<>();
    private final Map<String, StoredService> lost = new HashMap<>();
    /** Those of {@code lost} that this store has had, and so may delete. */
    private final Set<String> damaged = new HashSet<>();

    private String identity = "";
    private long revision;
    private long awaited;

    synchronized void apply(Changes<StoredService> changes) {
        if (!changes.identity().equals(identity)) {
            identity = changes.identity();
            awaited = 0;
            lost.putAll(services);
            services.clear();
            unreadable.clear();
            damaged.clear();
        }
        revision = changes.revision();
        services.keySet().removeAll(changes.removed());
        changes.put().forEach((service, stored) -> services.put(service, stored.value()));
        unreadable.keySet().removeAll(changes.removed());
        unreadable.keySet().removeAll(changes.put().keySet());
        unreadable.putAll(changes.unreadable());
        lost.keySet().removeAll(changes.put().keySet());
        lost.keySet().removeAll(Sets.intersection(changes.removed(), damaged));
        damaged.removeAll(changes.names());
        changes.unreadable().forEach((service, problem) -> {
            StoredService last = services.remove(service);
            if (problem.newer()) {
                lost.remove(service);
            } else if (last != null) {
                lost.put(service, last);
                damaged.add(service);
            }
        });
    }

    /** Empty until the store has been read, and while our own writes have yet to come back. */
    synchronized Optional<View> view() {
        return identity.isEmpty() || revision < awaited
                ? Optional.empty()
                : Optional.of(new View(identity, new Snapshot(services, unreadable), Map.copyOf(lost)));
    }

    /** How many endpoints each service's settings list. */
    synchronized Map<String, Integer> listed() {
        return Map.copyOf(Maps.transformValues(
                services, stored -> ListedLimit.count(stored.config().orElse(null))));
    }

    synchronized void await(View writtenOver, long written) {
        if (writtenOver.identity().equals(identity)) {
            awaited = Math.max(awaited, written);
        }
    }
}
