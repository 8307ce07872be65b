package io.evenkeel.app.server;

import io.evenkeel.db.Group;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.Ownership;
import io.evenkeel.db.StoreSubscription;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A worker's registration in the routing DB, which gives it its share of the services. */
final class WorkerMembership implements AutoCloseable {
    private final Group group;
    private final Consumer<Optional<Ownership>> listener;
    private final CompletableFuture<Void> joined = new CompletableFuture<>();
    private volatile boolean held;

    // Guarded by this.
    private @Nullable GroupMember self;
    private StoreSubscription registration = () -> {};
    private boolean closed;

    WorkerMembership(Group group, Consumer<Optional<Ownership>> listener) {
        this.group = group;
        this.listener = listener;
    }

    /** Completes after the listener has been told what this worker owns. */
    synchronized CompletableFuture<Void> join(GroupMember member) {
        if (!closed) {
            self = member;
            registration = group.join(member, ownership -> {
                held = ownership.isPresent();
                try {
                    listener.accept(ownership);
                    ownership.ifPresent(first -> joined.complete(null));
                } catch (RuntimeException | Error e) {
                    if (!joined.completeExceptionally(e)) {
                        throw e;
                    }
                }
            });
        }
        return joined;
    }

    /** Registers again if a namesake has the registration. One that has died would keep it until its lease ran out. */
    synchronized void reclaim() {
        if (self != null && !held) {
            registration.close();
            var unused = join(self);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        registration.close();
    }
}
