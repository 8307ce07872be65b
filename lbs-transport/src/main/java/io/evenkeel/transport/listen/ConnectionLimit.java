package io.evenkeel.transport.listen;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.util.concurrent.RateLimiter;
import com.sun.management.UnixOperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps clients from taking the descriptors that the store and the files need. */
final class ConnectionLimit {
    /** Each listener may have this many whatever the others hold, so that a flood of one does not shut the rest. */
    static final int ASSURED = 64;

    private static final int MAX_CONNECTIONS = 500_000;
    private static final int SPARE_DESCRIPTORS = 1024;
    private static final Logger LOG = LoggerFactory.getLogger(ConnectionLimit.class);

    private final long limit;
    private final Multiset<ListenAddress> open = HashMultiset.create();
    private final Map<ListenAddress, RateLimiter> warnings = new HashMap<>();
    private long refused;

    ConnectionLimit(long limit) {
        this.limit = limit;
    }

    static ConnectionLimit ofProcess() {
        long descriptors = ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix
                ? unix.getMaxFileDescriptorCount()
                : Long.MAX_VALUE;
        return new ConnectionLimit(
                Math.min(MAX_CONNECTIONS, descriptors - Math.min(SPARE_DESCRIPTORS, descriptors / 2)));
    }

    /** A connection that is admitted must be {@link #release}d once. */
    synchronized boolean admit(ListenAddress listener) {
        if (open.size() < limit || open.count(listener) < ASSURED) {
            return open.add(listener);
        }
        refused++;
        if (warnings.computeIfAbsent(listener, first -> RateLimiter.create(0.1)).tryAcquire()) {
            LOG.warn(
                    "{} refuses connections: this process has its limit of {}; add processes, or raise `ulimit -n`",
                    listener,
                    limit);
        }
        return false;
    }

    synchronized int open() {
        return open.size();
    }

    synchronized long refused() {
        return refused;
    }

    synchronized void release(ListenAddress listener) {
        open.remove(listener);
    }
}
