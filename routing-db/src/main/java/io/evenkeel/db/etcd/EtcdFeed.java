package io.evenkeel.db.etcd;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.etcd.jetcd.api.Event;
import io.etcd.jetcd.api.WatchCreateRequest;
import io.etcd.jetcd.api.WatchGrpc;
import io.etcd.jetcd.api.WatchRequest;
import io.etcd.jetcd.api.WatchResponse;
import io.evenkeel.db.store.Delta;
import io.evenkeel.db.store.Entry;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreKey;
import io.grpc.Status;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot, and a watch from the revision after it. Events that wait for the reader are merged by name, so they never
 * take more room than the directory. etcd sends the events of one commit together, the clock's among them.
 */
final class EtcdFeed implements Store.Feed, StreamObserver<WatchResponse> {
    private final EtcdDirectory directory;
    private @Nullable ClientCallStreamObserver<WatchRequest> stream;

    // Guarded by this.
    private final Map<String, Entry> put = new HashMap<>();
    private final Set<String> removed = new HashSet<>();
    private long revision;
    private boolean changed;
    private @Nullable Status failure;

    EtcdFeed(EtcdDirectory directory) {
        this.directory = directory;
    }

    @Override
    public Optional<Delta> next(Duration wait) throws InterruptedException {
        return stream == null ? Optional.of(start()) : take(wait);
    }

    private Delta start() {
        EtcdDirectory.Snapshot snapshot = directory.withValues();
        synchronized (this) {
            revision = snapshot.content().revision();
        }
        stream = (ClientCallStreamObserver<WatchRequest>) directory
                .client()
                .retrying((channel, deadline) -> WatchGrpc.newStub(channel).watch(this));
        stream.onNext(WatchRequest.newBuilder()
                .setCreateRequest(WatchCreateRequest.newBuilder()
                        .setKey(directory.start())
                        .setRangeEnd(directory.end())
                        .setStartRevision(snapshot.storeRevision() + 1))
                .build());
        return snapshot.content();
    }

    private synchronized Optional<Delta> take(Duration timeout) throws InterruptedException {
        long deadline = System.nanoTime() + timeout.toNanos();
        while (!changed) {
            long left = deadline - System.nanoTime();
            if (failure != null) {
                throw EtcdClient.unavailable(failure);
            } else if (left <= 0) {
                return Optional.empty();
            }
            NANOSECONDS.timedWait(this, left);
        }
        Delta delta = new Delta(revision, Map.copyOf(put), Set.copyOf(removed));
        put.clear();
        removed.clear();
        changed = false;
        return Optional.of(delta);
    }

    @Override
    public synchronized void onNext(WatchResponse response) {
        if (response.getCanceled() || response.getCompactRevision() != 0) {
            failure =
                    Status.ABORTED.withDescription("the watch was compacted or refused " + response.getCancelReason());
        }
        for (Event event : response.getEventsList()) {
            String name = directory.name(event.getKv());
            boolean deleted = event.getType() == Event.EventType.DELETE;
            if (name.equals(StoreKey.CLOCK)) {
                revision = deleted ? 0 : event.getKv().getModRevision();
            } else if (deleted) {
                put.remove(name);
                removed.add(name);
            } else {
                removed.remove(name);
                put.put(name, EtcdDirectory.entry(event.getKv()));
            }
            changed = true;
        }
        notifyAll();
    }

    @Override
    public synchronized void onError(Throwable error) {
        failure = Status.fromThrowable(error);
        notifyAll();
    }

    @Override
    public void onCompleted() {
        onError(Status.UNAVAILABLE.withDescription("the member ended the watch").asException());
    }

    @Override
    public void close() {
        if (stream != null) {
            stream.cancel("closed", null);
        }
    }
}
