package io.evenkeel.core.shards;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** How many shards a limit leaves out: a gauge, and a log line when that begins. */
final class ShardLimitGauge {
    private static final Logger LOG = LoggerFactory.getLogger(ShardLimitGauge.class);

    private final String scope;
    private final AtomicInteger count = new AtomicInteger();

    ShardLimitGauge(String scope, MeterRegistry meters) {
        this.scope = scope;
        meters.gauge("evenkeel.shards.over.limit", Tags.of("scope", scope), count);
    }

    void set(int leftOut) {
        if (count.getAndSet(leftOut) == 0 && leftOut > 0) {
            LOG.warn(
                    "Clients of this {} ask for over {} shards of a service, or {} on a worker. {} are served, but not"
                            + " levelled within themselves; split the service, or spread its clients over more workers",
                    scope,
                    RequestedShards.MAX_PER_SERVICE,
                    RequestedShards.MAX_PER_WORKER,
                    leftOut);
        }
    }
}
