package io.evenkeel.proxy;

import io.evenkeel.api.Owner;
import io.evenkeel.api.Report;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** A proxy's way to one worker. Every future completes in bounded time, and soon after {@link #close}. */
public interface WorkerLink extends AutoCloseable {
    /** Completes with the services whose reports the worker did not take, because it does not own them. */
    CompletableFuture<Set<String>> deliver(List<Report> reports);

    @Override
    default void close() {}

    /** To a worker in this process. */
    static WorkerLink local(Owner worker) {
        return reports -> CompletableFuture.supplyAsync(() -> worker.accept(reports), Runnable::run);
    }
}
