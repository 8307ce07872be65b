package io.evenkeel.transport.listen;

import io.netty.channel.Channel;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Things that have begun and not ended, such as connections or requests, so that a drain can wait for them. */
public final class InFlight {
    private final Set<Object> keys = new HashSet<>();

    synchronized void began(Object key) {
        keys.add(key);
    }

    /** May be called more than once for a key. */
    synchronized void ended(Object key) {
        if (keys.remove(key) && keys.isEmpty()) {
            notifyAll();
        }
    }

    /** Ends when the connection closes, if not before. */
    public void began(Object key, Channel connection) {
        began(key);
        var unused = connection.closeFuture().addListener(closed -> ended(key));
    }

    public synchronized void awaitNone(Duration timeout) throws InterruptedException {
        long deadline = System.nanoTime() + timeout.toNanos();
        for (long left = timeout.toNanos(); left > 0 && !keys.isEmpty(); left = deadline - System.nanoTime()) {
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
    }
}
