package io.evenkeel.db.zookeeper;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.evenkeel.db.store.Delta;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.StoreUnavailableException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.Watcher;

/**
 * ZooKeeper's events carry neither data nor, before 3.9, a zxid. They only mark names to be read again. Reading the
 * clock first tells how far that brings us, since its reply follows the events of every commit up to it.
 */
final class ZooKeeperFeed implements Store.Feed, Watcher {
    private final ZooKeeperDirectory directory;
    private final Set<String> changed = ConcurrentHashMap.newKeySet();
    private final Semaphore events = new Semaphore(0);
    private volatile boolean broken;
    private boolean started;

    ZooKeeperFeed(ZooKeeperDirectory directory) {
        this.directory = directory;
    }

    @Override
    public void process(WatchedEvent event) {
        String parent = directory.path() + "/";
        if (event.getType() == Event.EventType.None) {
            // The watch is set again after a reconnection, but the events in between are lost.
            if (event.getState() == Event.KeeperState.Disconnected
                    || !directory.session().isAlive()) {
                broken = true;
            }
        } else if (event.getPath().startsWith(parent) && event.getPath().indexOf('/', parent.length()) < 0) {
            changed.add(event.getPath().substring(parent.length()));
        }
        events.release();
    }

    @Override
    public Optional<Delta> next(Duration wait) throws InterruptedException {
        if (!started) {
            started = true;
            directory.session().watch(directory.path(), this);
            return Optional.of(unlessBroken(directory.whole()));
        }
        if (!events.tryAcquire(wait.toNanos(), NANOSECONDS)) {
            return Optional.empty();
        }
        events.drainPermits();
        long revision = unlessBroken(directory).clock();
        List<String> names = new ArrayList<>(changed);
        names.forEach(changed::remove);
        names.remove(StoreKey.CLOCK);
        return Optional.of(unlessBroken(directory.read(revision, names)));
    }

    private <T> T unlessBroken(T value) {
        if (broken) {
            throw new StoreUnavailableException("the connection was lost");
        }
        return value;
    }

    @Override
    public void close() {
        directory.session().unwatch(directory.path(), this);
    }
}
