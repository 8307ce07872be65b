package io.evenkeel.transport.listen;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.util.concurrent.RateLimiter;
import com.sun.management.UnixOperatingSystemMXBean;
import io.evenkeel.api.memory.MemoryBudget;
import io.evenkeel.api.memory.MemoryCosts;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps clients from taking the descriptors that the store and the files need, or more than their memory. */
final class ConnectionLimit {
    /** Each listener has this many beyond the limit, so that a flood of one does not shut the rest. */
    static final int SPARE = 64;

    enum Admission {
        ORDINARY,
        SPARE,
        REFUSED
    }

    private static final int MAX_CONNECTIONS = 500_000;
    private static final int SPARE_DESCRIPTORS = 1024;
    private static final Logger LOG = LoggerFactory.getLogger(ConnectionLimit.class);

    private final long limit;
    private final MemoryBudget memory;
    private final Multiset<ListenAddress> spare = HashMultiset.create();
    private final Map<ListenAddress, RateLimiter> warnings = new HashMap<>();
    private int ordinary;
    private long refused;

    ConnectionLimit(long limit, MemoryBudget memory) {
        this.memory = memory;
        this.limit = limit;
    }

    /** How many connections its descriptors allow. */
    static long ofProcess() {
        long descriptors = ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix
                ? unix.getMaxFileDescriptorCount()
                : Long.MAX_VALUE;
        return Math.min(MAX_CONNECTIONS, descriptors - Math.min(SPARE_DESCRIPTORS, descriptors / 2));
    }

    /** A connection that is admitted must be {@link #release}d once. */
    synchronized Admission admit(ListenAddress listener) {
        if (ordinary < limit && memory.tryTake(MemoryCosts.CONNECTION)) {
            ordinary++;
            return Admission.ORDINARY;
        }
        if (spare.count(listener) < SPARE) {
            spare.add(listener);
            return Admission.SPARE;
        }
        refused++;
        // The budget logs its own refusals.
        if (ordinary >= limit
                && warnings.computeIfAbsent(listener, first -> RateLimiter.create(0.1))
                        .tryAcquire()) {
            LOG.warn(
                    "{} refuses connections: this process has its limit of {}; add processes, or raise `ulimit -n`",
                    listener,
                    limit);
        }
        return Admission.REFUSED;
    }

    synchronized int open() {
        return ordinary + spare.size();
    }

    synchronized long refused() {
        return refused;
    }

    synchronized void release(ListenAddress listener, Admission admission) {
        if (admission == Admission.SPARE) {
            spare.remove(listener);
        } else {
            ordinary--;
            memory.give(MemoryCosts.CONNECTION);
        }
    }
}
