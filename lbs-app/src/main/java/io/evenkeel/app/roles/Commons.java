package io.evenkeel.app.roles;

import io.evenkeel.app.access.Gate;
import io.evenkeel.app.access.Reloader;
import io.evenkeel.app.listen.Channels;
import io.evenkeel.db.RoutingDb;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.concurrent.Executor;

/**
 * What the roles of one process share.
 *
 * @param calls runs gRPC handlers and pushes, none of which block
 */
record Commons(
        String datacenter,
        RoutingDb db,
        Channels channels,
        Gate gate,
        Reloader reloader,
        int maxStreams,
        Executor calls,
        Lifetime lifetime,
        Readiness readiness,
        MeterRegistry meters) {
    static final String WORKERS = "workers";
}
