package io.evenkeel.db;

import io.evenkeel.db.store.Store;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Processes that share out the ownership of keys. Ownership is a function of the {@link GroupView}, so the store holds
 * nothing per key.
 *
 * <p>Two members never both have a valid {@link Fence} for one key. A valid fence carries the latest epoch, so each has
 * seen every join, the other's included; both are still registered, so each has the other in its view; and of two
 * members that know each other, only the one with the higher score can believe that it owns the key.
 */
public final class Group {
    private final Store store;
    private final Watches watches;
    private final String directory;
    private final Supplier<String> ids;
    private final MeterRegistry metrics;

    Group(Store store, Watches watches, String directory, Supplier<String> ids, MeterRegistry metrics) {
        this.store = store;
        this.watches = watches;
        this.directory = directory;
        this.ids = ids;
        this.metrics = metrics;
    }

    /** Delivers the view once it can be read, and again whenever it changes, on a thread of the watch's own. */
    public StoreSubscription watch(Consumer<GroupView> listener) {
        AtomicReference<GroupView> last = new AtomicReference<>();
        return follow(view -> {
            if (!view.groupView().equals(last.getAndSet(view.groupView()))) {
                Watch.deliver(directory, listener, view.groupView());
            }
        });
    }

    /**
     * Keeps this process registered until the subscription is closed, which leaves the group at once. The listener is
     * told, on one thread, of each change of ownership, starting from none.
     *
     * <p>Of several processes with one name, the last to register is the member. The others own nothing until it is
     * gone, and do not fight back. So a restarted process takes its place again without waiting for a lease to expire.
     */
    public StoreSubscription join(GroupMember self, Consumer<Optional<Ownership>> listener) {
        GroupMembership membership = new GroupMembership(store, directory, self, ids, listener, metrics);
        StoreSubscription views = follow(membership::see);
        return watches.track(() -> {
            membership.close();
            views.close();
        });
    }

    private StoreSubscription follow(Consumer<Registrations.View> listener) {
        Counter unreadable = metrics.counter("evenkeel.store.unreadable", "directory", directory);
        return watches.start(directory, Watch.Removals.BY_LEASE, new Registrations(directory, unreadable, listener));
    }
}
