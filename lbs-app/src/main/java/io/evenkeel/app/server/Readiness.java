package io.evenkeel.app.server;

import com.google.common.base.Throwables;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * What a process still waits for before it serves. Once met, a condition stays met: with the store down a worker serves
 * its last tables, and must not be taken out of rotation for that. A condition that fails ends the start.
 */
final class Readiness {
    private record Condition(String unreadyReason, CompletableFuture<Void> met) {}

    private final Supplier<Optional<String>> storeProblem;
    private final List<Condition> conditions = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Void> failed = new CompletableFuture<>();
    private final CompletableFuture<Void> serving = new CompletableFuture<>();
    private volatile boolean stopping;

    Readiness(Supplier<Optional<String>> storeProblem) {
        this.storeProblem = storeProblem;
    }

    /** {@code unreadyReason} is what {@code /readyz} says until then. */
    void require(String unreadyReason, CompletableFuture<Void> met) {
        conditions.add(new Condition(unreadyReason, met.whenComplete((done, cause) -> {
            if (cause != null) {
                failed.completeExceptionally(cause);
            }
        })));
    }

    /** Requires that a watch has delivered for the first time. Give the result to the watch in the listener's place. */
    <T> Consumer<T> requireFirst(String unreadyReason, Consumer<T> listener) {
        CompletableFuture<Void> met = new CompletableFuture<>();
        require(unreadyReason, met);
        return changes -> {
            try {
                listener.accept(changes);
                met.complete(null);
            } catch (RuntimeException | Error e) {
                if (!met.completeExceptionally(e)) {
                    throw e;
                }
            }
        };
    }

    /** Blocks until every condition so far is met, and throws the cause as soon as one fails. */
    void await() throws InterruptedException {
        await(ChronoUnit.FOREVER.getDuration());
    }

    /** The same, but returns false if the time runs out. */
    @CanIgnoreReturnValue
    boolean await(Duration timeout) throws InterruptedException {
        var all =
                CompletableFuture.allOf(conditions.stream().map(Condition::met).toArray(CompletableFuture[]::new));
        try {
            CompletableFuture.anyOf(failed, all).get(timeout.toSeconds(), TimeUnit.SECONDS);
            return true;
        } catch (TimeoutException e) {
            return false;
        } catch (ExecutionException e) {
            Throwables.throwIfUnchecked(Objects.requireNonNullElse(e.getCause(), e));
            throw new IllegalStateException(e);
        }
    }

    /** Complete it to pass {@code /readyz} and gRPC's health checks. */
    CompletableFuture<Void> serving() {
        return serving;
    }

    boolean isStopping() {
        return stopping;
    }

    void stopping() {
        stopping = true;
    }

    /** Why this process should get no traffic now. Does not block. */
    Optional<String> unreadyReason() {
        if (stopping) {
            return Optional.of("this process is stopping");
        }
        if (serving.isDone()) {
            return Optional.empty();
        }
        return conditions.stream()
                .filter(condition -> !condition.met().isDone())
                .findFirst()
                .map(unmet -> storeProblem.get().isPresent()
                        ? "the routing DB cannot be reached; the log says why"
                        : unmet.unreadyReason())
                .or(() -> Optional.of("this process is starting"));
    }
}
