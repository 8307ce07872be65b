package io.evenkeel.db;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.evenkeel.db.Registrations.View;
import io.evenkeel.db.store.Loop;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.StoreUnavailableException;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one process registered in a group, and works out what it owns. Two threads share the work, so that neither a slow
 * listener nor a slow store holds up the other: one holds the lease, and one tells the listener.
 */
final class GroupMembership implements StoreSubscription {
    private static final Logger log = LoggerFactory.getLogger(GroupMembership.class);
    private static final Duration RENEW = Duration.ofSeconds(1);
    private static final Duration RETRY = Duration.ofMillis(200);
    private static final Duration SHARED_NAME_GRACE = Duration.ofSeconds(10);

    private final Store store;
    private final String directory;
    private final GroupMember self;
    private final Supplier<String> ids;
    private final Consumer<Optional<Ownership>> listener;
    private final Counter lost;
    private final Counter lapses;
    private final Counter displacements;
    private final Semaphore news = new Semaphore(0);
    private final Loop leaseLoop;
    private final Loop listenerLoop;

    private volatile @Nullable Held held;
    private volatile @Nullable View view;

    // The listener loop's own.
    private Optional<Ownership> told = Optional.empty();
    private boolean displaced;
    private long displacedNanos;
    private boolean warned;

    /** A registration, and when we asked for the last renewal that succeeded. */
    private record Held(StoreKey key, Store.Lease lease, long renewedNanos) {
        long millisLeft() {
            return Store.LEASE.minusNanos(System.nanoTime() - renewedNanos).toMillis();
        }
    }

    GroupMembership(
            Store store,
            String directory,
            GroupMember self,
            Supplier<String> ids,
            Consumer<Optional<Ownership>> listener,
            MeterRegistry metrics) {
        this.store = store;
        this.directory = directory;
        this.self = self;
        this.ids = ids;
        this.listener = listener;
        this.lost = metrics.counter("evenkeel.store.registrations.lost", "directory", directory);
        this.lapses = metrics.counter("evenkeel.store.registrations.lapsed", "directory", directory);
        this.displacements = metrics.counter("evenkeel.store.registrations.displaced", "directory", directory);
        this.leaseLoop = new Loop("lease-" + directory, this::hold);
        this.listenerLoop = new Loop("ownership-" + directory, this::tell);
    }

    void see(View latest) {
        view = latest;
        news.release();
    }

    private void hold() throws InterruptedException {
        Duration pause = RENEW;
        long now = System.nanoTime();
        Held current = held;
        try {
            if (current == null) {
                StoreKey key = Registrations.key(directory, self, ids.get());
                held = new Held(key, store.register(key, Registrations.value(key, self)), now);
                pause = RETRY;
            } else if (current.lease().renew() && !isDeleted(current)) {
                held = new Held(current.key(), current.lease(), now);
            } else {
                lost.increment();
                log.warn("{} lost its registration in {}, and is registering again", self.name(), directory);
                held = null;
                news.release();
                current.lease().close();
                pause = Duration.ZERO;
            }
        } catch (StoreUnavailableException e) {
            log.debug("Cannot keep {} registered", self.name(), e);
            pause = RETRY;
        }
        news.release();
        Thread.sleep(pause.toMillis());
    }

    /** A key can go while its lease stands: by hand, or in a wipe. The view may only be behind, so we ask. */
    private boolean isDeleted(Held current) {
        View seen = view;
        return seen != null
                && !seen.keys().contains(current.key().name())
                && store.get(List.of(current.key())).isEmpty();
    }

    private void tell() throws InterruptedException {
        news.drainPermits();
        Held current = held;
        Optional<Ownership> ownership = ownership(current, view);
        if (!ownership.equals(told)) {
            if (ownership.isEmpty() && current != null && current.millisLeft() <= 0) {
                lapses.increment();
                log.warn("{} cannot renew its lease in {}, and owns nothing until it can", self.name(), directory);
            }
            told = ownership;
            Watch.deliver(directory, listener, ownership);
        }
        if (ownership.isPresent() && current != null) {
            // Wake when the lease runs out, even if the renewal is stuck and will never say so.
            news.tryAcquire(current.millisLeft() + 1, MILLISECONDS);
        } else {
            news.acquire();
        }
    }

    private Optional<Ownership> ownership(@Nullable Held current, @Nullable View seen) {
        if (current == null
                || seen == null
                || current.millisLeft() <= 0
                || seen.epoch() < current.lease().revision()
                || !seen.keys().contains(current.key().name())) {
            return Optional.empty();
        }
        boolean active = seen.active().contains(current.key().name());
        noteDisplacement(active);
        return active
                ? Optional.of(new Ownership(self, seen.groupView(), new Fence(current.key(), seen.epoch())))
                : Optional.empty();
    }

    /** In a takeover two processes rightly share a name for a moment, so only one that goes on is worth a warning. */
    private void noteDisplacement(boolean active) {
        if (!active && !displaced) {
            displacements.increment();
            displacedNanos = System.nanoTime();
            warned = false;
        }
        displaced = !active;
        if (displaced && !warned && System.nanoTime() - displacedNanos > SHARED_NAME_GRACE.toNanos()) {
            warned = true;
            log.warn(
                    "Another process has joined {} as {}. This one stands by until it leaves; give each its own --name",
                    directory,
                    self.name());
        }
    }

    @Override
    public void close() {
        leaseLoop.close();
        Held current = held;
        if (current != null) {
            current.lease().close();
        }
        listenerLoop.close();
    }
}
