package io.evenkeel.core.dns;

import java.net.InetAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;
import org.xbill.DNS.Name;

/**
 * Bounds the large datagrams that one address is sent, since a question's sender can be forged. It counts by name too, so
 * that a proxy can follow any number of services. It keeps one second's entries, each of which cost a large answer.
 */
final class DatagramAllowance {
    /** Enough for 16 HAProxies at one address to follow the largest service. */
    static final int BYTES = 1 << 20;

    static final Duration PERIOD = Duration.ofSeconds(1);

    private record Key(InetAddress asker, Name name) {}

    private final LongSupplier nanoTime;
    private final Map<Key, Integer> spent = new HashMap<>();
    private long since;

    DatagramAllowance(LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
        since = nanoTime.getAsLong();
    }

    synchronized boolean remains(InetAddress asker, Name name) {
        long now = nanoTime.getAsLong();
        if (now - since >= PERIOD.toNanos()) {
            spent.clear();
            since = now;
        }
        return spent.getOrDefault(new Key(asker, name), 0) < BYTES;
    }

    synchronized void spend(InetAddress asker, Name name, int bytes) {
        spent.merge(new Key(asker, name), bytes, Integer::sum);
    }
}
