package io.evenkeel.app.roles;

import io.evenkeel.app.access.Credentials;
import io.evenkeel.app.access.Gate;
import io.evenkeel.db.RoutingDb;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.concurrent.Executor;

/**
 * What the roles of one process share.
 *
 * @param calls runs gRPC handlers and pushes, none of which block
 */
record Commons(
        RoutingDb db,
        Credentials credentials,
        Gate gate,
        int maxStreams,
        Executor calls,
        Lifetime lifetime,
        Readiness readiness,
        MeterRegistry meters) {
    static final String WORKERS = "workers";
}
