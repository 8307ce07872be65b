package io.evenkeel.app.server;

import io.evenkeel.db.RoutingDb;
import io.evenkeel.transport.access.AccessControl;
import io.evenkeel.transport.access.CredentialReloader;
import io.evenkeel.transport.listen.GrpcDialer;
import io.evenkeel.transport.listen.Sockets;
import io.evenkeel.transport.process.Lifetime;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * What the roles of one process share.
 *
 * @param calls runs the handlers of reports, none of which block
 * @param duties what others take over before this process drains; the rest of its lifetime ends after
 * @param serving completes once the readiness is met and the worker has its services
 */
record ProcessContext(
        String datacenter,
        RoutingDb db,
        GrpcDialer channels,
        Sockets sockets,
        AccessControl accessControl,
        CredentialReloader reloader,
        int maxStreams,
        Executor calls,
        Lifetime lifetime,
        Lifetime duties,
        Readiness readiness,
        CompletableFuture<Void> serving,
        MeterRegistry meters) {
    static final String WORKERS = "workers";

    /** Why the routing DB's contents are not known here yet. */
    Optional<String> obstacle() {
        return readiness
                .obstacle()
                .map(obstacle ->
                        db.problem().isPresent() ? "the routing DB cannot be reached; the log says why" : obstacle);
    }
}
