package io.evenkeel.app.admin.api;

import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.db.Changes;
import io.evenkeel.db.Folder;
import io.evenkeel.db.StoreSubscription;
import io.evenkeel.db.config.StoredService;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/**
 * The stored settings with their refusals and tombstones, from a watch, so that a status costs the store nothing and
 * works while it is down. The watch starts with the first reader: most processes never have one.
 */
public final class ConfigView implements AutoCloseable {
    private static final Duration FIRST_READ_TIMEOUT = Duration.ofSeconds(2);

    private final Folder<StoredService> folder;
    private final Map<String, StoredService> services = new ConcurrentHashMap<>();
    private final CountDownLatch read = new CountDownLatch(1);
    private @Nullable StoreSubscription watch;

    public ConfigView(Folder<StoredService> folder) {
        this.folder = folder;
    }

    /** By name. Absent until the store has answered, which is not the same as there being none. */
    synchronized Optional<Map<String, StoredService>> services() {
        if (watch == null) {
            watch = folder.watch(this::apply);
            var unused = Uninterruptibles.awaitUninterruptibly(read, FIRST_READ_TIMEOUT);
        }
        return read.getCount() == 0 ? Optional.of(Collections.unmodifiableMap(services)) : Optional.empty();
    }

    @Override
    public synchronized void close() {
        if (watch != null) {
            watch.close();
        }
        watch = () -> {};
    }

    private void apply(Changes<StoredService> changes) {
        changes.put().forEach((name, stored) -> services.put(name, stored.value()));
        services.keySet().removeAll(changes.removed());
        read.countDown();
    }
}
