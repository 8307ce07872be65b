package io.evenkeel.proxy;

import io.evenkeel.api.Owner;
import io.evenkeel.api.Report;
import io.evenkeel.api.ServiceStatus;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** A proxy's way to one worker. Every future completes in bounded time, and soon after {@link #close}. */
public interface Link extends AutoCloseable {
    /** Completes with the services whose reports the worker did not take, because it does not own them. */
    CompletableFuture<Set<String>> deliver(List<Report> reports);

    CompletableFuture<Optional<ServiceStatus>> status(String service);

    @Override
    void close();

    /** To a worker that cannot be dialled. Its reports wait as they do for one that is down. */
    static Link broken(RuntimeException reason) {
        return new Link() {
            @Override
            public CompletableFuture<Set<String>> deliver(List<Report> reports) {
                return CompletableFuture.failedFuture(reason);
            }

            @Override
            public CompletableFuture<Optional<ServiceStatus>> status(String service) {
                return CompletableFuture.failedFuture(reason);
            }

            @Override
            public void close() {}
        };
    }

    /** To a worker in this process. {@code intake} stands in for its {@link Owner#accept}. */
    static Link local(Owner worker, Function<List<Report>, Set<String>> intake) {
        return new Link() {
            @Override
            public CompletableFuture<Set<String>> deliver(List<Report> reports) {
                return CompletableFuture.supplyAsync(() -> intake.apply(reports), Runnable::run);
            }

            @Override
            public CompletableFuture<Optional<ServiceStatus>> status(String service) {
                return CompletableFuture.supplyAsync(() -> worker.status(service), Runnable::run);
            }

            @Override
            public void close() {}
        };
    }
}
