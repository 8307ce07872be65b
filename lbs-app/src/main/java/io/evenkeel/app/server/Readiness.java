package io.evenkeel.app.server;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * What a process still waits for. Once met, a condition stays met: with the store down a worker serves its last tables,
 * and must not be taken out of rotation for that.
 */
final class Readiness {
    private record Condition(String obstacle, CompletableFuture<Void> met) {}

    private final List<Condition> conditions = new CopyOnWriteArrayList<>();

    /** Running the result says that the obstacle is gone. */
    Runnable await(String obstacle) {
        CompletableFuture<Void> met = new CompletableFuture<>();
        conditions.add(new Condition(obstacle, met));
        return () -> met.complete(null);
    }

    Optional<String> obstacle() {
        return conditions.stream()
                .filter(condition -> !condition.met().isDone())
                .map(Condition::obstacle)
                .findFirst();
    }

    /** Completes when every condition so far is met. */
    CompletableFuture<Void> whenReady() {
        return CompletableFuture.allOf(conditions.stream().map(Condition::met).toArray(CompletableFuture[]::new));
    }
}
