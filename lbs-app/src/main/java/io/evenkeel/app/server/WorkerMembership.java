package io.evenkeel.app.server;

import io.evenkeel.db.Group;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.Ownership;
import io.evenkeel.db.StoreSubscription;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A worker's place in its group. */
final class WorkerMembership implements AutoCloseable {
    private final Group group;
    private final Consumer<Optional<Ownership>> listener;
    private final CompletableFuture<Void> taken = new CompletableFuture<>();
    private volatile boolean held;

    // Guarded by this.
    private @Nullable GroupMember self;
    private StoreSubscription membership = () -> {};
    private boolean closed;

    WorkerMembership(Group group, Consumer<Optional<Ownership>> listener) {
        this.group = group;
        this.listener = listener;
    }

    /** Completes after the listener has had its first tenure. */
    synchronized CompletableFuture<Void> take(GroupMember member) {
        if (!closed) {
            self = member;
            membership = group.join(member, tenure -> {
                held = tenure.isPresent();
                listener.accept(tenure);
                tenure.ifPresent(first -> taken.complete(null));
            });
        }
        return taken;
    }

    /** Registers again if a namesake has the seat. One that has died would keep it until its lease ran out. */
    synchronized void reclaim() {
        if (self != null && !held) {
            membership.close();
            var unused = take(self);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        membership.close();
    }
}
