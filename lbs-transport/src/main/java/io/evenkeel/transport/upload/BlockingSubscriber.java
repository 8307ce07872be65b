package io.evenkeel.transport.upload;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;

/** Lets one thread read a stream item by item. It holds at most one, so the sender goes at the reader's pace. */
final class BlockingSubscriber<T> extends BaseSubscriber<T> {

    private final CompletableFuture<Void> end = new CompletableFuture<>();
    private volatile CompletableFuture<T> item = new CompletableFuture<>();

    /** Whether {@link #next} would return or throw at once. */
    boolean isReady() {
        return item.isDone() || end.isDone();
    }

    /** Waits until this or the other is ready. */
    void awaitEither(BlockingSubscriber<?> other, Duration timeout) throws IOException {
        await(timeout, item, end, other.item, other.end);
    }

    /** Empty at the end of the stream. */
    Optional<T> next(Duration timeout) throws IOException {
        await(timeout, item, end);
        if (item.isDone()) {
            T taken = item.join();
            item = new CompletableFuture<>();
            request(1);
            return Optional.of(taken);
        }
        if (end.isCompletedExceptionally()) {
            throw new IOException("the connection broke");
        }
        return Optional.empty();
    }

    @Override
    protected void hookOnSubscribe(Subscription subscription) {
        request(1);
    }

    @Override
    protected void hookOnNext(T value) {
        item.complete(value);
    }

    @Override
    protected void hookOnComplete() {
        end.complete(null);
    }

    @Override
    protected void hookOnError(Throwable failure) {
        end.completeExceptionally(failure);
    }

    private static void await(Duration timeout, CompletableFuture<?>... events) throws IOException {
        try {
            CompletableFuture.anyOf(events)
                    .exceptionally(failure -> failure)
                    .get(timeout.toMillis(), TimeUnit.MILLISECONDS);
        } catch (TimeoutException | ExecutionException e) {
            throw new IOException("nothing came for " + timeout.toSeconds() + " s", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("this proxy is stopping");
        }
    }
}
