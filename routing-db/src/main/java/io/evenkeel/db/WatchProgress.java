package io.evenkeel.db;

import io.evenkeel.db.store.Entry;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.StoreUnavailableException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** How far the listener of a folder's watch has come. Watches recover one by one, so each can lag behind the others. */
final class WatchProgress {
    private static final Logger log = LoggerFactory.getLogger(WatchProgress.class);
    private static final Duration RETRY = Duration.ofMillis(500);

    private final Store store;
    private final String directory;

    // Guarded by this.
    private String identity = "";
    private long revision;

    WatchProgress(Store store, String directory) {
        this.store = store;
        this.directory = directory;
    }

    synchronized void delivered(Changes<?> changes) {
        identity = changes.identity();
        revision = changes.revision();
        notifyAll();
    }

    synchronized long revision() {
        return revision;
    }

    void awaitStore() throws InterruptedException {
        StoreKey clockKey = StoreKey.clockOf(directory);
        while (true) {
            try {
                Map<StoreKey, Entry> found = store.get(List.of(StoreIdentity.KEY, clockKey));
                Entry id = found.get(StoreIdentity.KEY);
                Entry clock = found.get(clockKey);
                if (id == null) {
                    throw new StoreUnavailableException("the store is being wiped");
                }
                if (reaches(StoreIdentity.of(id), clock == null ? 0 : clock.revision())) {
                    return;
                }
            } catch (StoreUnavailableException e) {
                log.debug("Cannot tell whether the watch of {} is up to date", directory, e);
                Thread.sleep(RETRY.toMillis());
            }
        }
    }

    /** Gives up soon, since the store may have been replaced meanwhile. */
    private synchronized boolean reaches(String wantedIdentity, long wantedRevision) throws InterruptedException {
        long deadline = System.nanoTime() + RETRY.toNanos();
        while (!identity.equals(wantedIdentity) || revision < wantedRevision) {
            long left = deadline - System.nanoTime();
            if (left <= 0) {
                return false;
            }
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
        return true;
    }
}
