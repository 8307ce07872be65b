package io.evenkeel.db;

import io.evenkeel.db.store.Loop;
import io.evenkeel.db.store.Store;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Starts the watches of one routing DB, and remembers all that runs in the background so that it can be ended. */
final class Watches implements AutoCloseable {
    private final Store store;
    private final StoreIdentity identity;
    private final MeterRegistry metrics;
    private final Set<StoreSubscription> running = ConcurrentHashMap.newKeySet();
    private final Set<FolderWatch<?>> folders = ConcurrentHashMap.newKeySet();

    Watches(Store store, StoreIdentity identity, MeterRegistry metrics) {
        this.store = store;
        this.identity = identity;
        this.metrics = metrics;
    }

    StoreSubscription start(String directory, Watch.Removals removals, Watch.Listener listener) {
        Watch watch = new Watch(store, identity, directory, removals, listener, metrics);
        return track(new Loop("watch-" + directory, watch::run)::close);
    }

    StoreSubscription start(String directory, Watch.Removals removals, FolderWatch<?> folder) {
        folders.add(folder);
        StoreSubscription watch = start(directory, removals, (Watch.Listener) folder);
        return () -> {
            watch.close();
            folders.remove(folder);
        };
    }

    /** What is wrong with each value that a watch of a folder cannot read, in order. */
    List<String> unreadable() {
        return folders.stream()
                .flatMap(folder -> folder.problems().stream())
                .distinct()
                .sorted()
                .toList();
    }

    /** Returns a handle that closes the subscription at most once. */
    StoreSubscription track(StoreSubscription subscription) {
        running.add(subscription);
        return () -> end(subscription);
    }

    private void end(StoreSubscription subscription) {
        if (running.remove(subscription)) {
            subscription.close();
        }
    }

    @Override
    public void close() {
        running.forEach(this::end);
    }
}
