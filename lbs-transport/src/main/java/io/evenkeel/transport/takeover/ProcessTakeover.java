package io.evenkeel.transport.takeover;

import io.evenkeel.transport.listen.Sockets;
import io.evenkeel.transport.process.Failure;
import io.evenkeel.transport.process.Lifetime;
import io.evenkeel.transport.process.Systemd;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.channel.unix.FileDescriptor;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A process's {@code --takeover}: it replaces the process at that path, if there is one, and later lets the next
 * replace it. Without a path there is never a predecessor or a successor.
 */
public final class ProcessTakeover implements AutoCloseable {
    /** The one with the successor, and a few to tell others that it is not their turn. */
    private static final int CONVERSATIONS = 4;

    // Both are shorter than the predecessor waits, so that the reason is logged here.
    private static final Duration PREPARE_TIMEOUT = TakeoverListener.STARTUP_TIMEOUT.minusSeconds(10);
    private static final Duration ADOPT_TIMEOUT = TakeoverConnection.REPLY_TIMEOUT.minusSeconds(5);

    private final Lifetime lifetime = new Lifetime();
    private final String role;
    private final MeterRegistry meters;
    private final Optional<TakeoverSocket> socket;
    private final Optional<Predecessor> predecessor;
    private final CompletableFuture<Void> replaced = new CompletableFuture<>();
    private volatile Optional<TakeoverListener> listener = Optional.empty();
    private volatile boolean tookOver;

    /** Fetches the predecessor's sockets. It goes on serving until {@link #takeCharge}. */
    public ProcessTakeover(@Nullable Path path, String role, MeterRegistry meters) throws InterruptedException {
        this.role = role;
        this.meters = meters;
        socket = Optional.ofNullable(path).map(TakeoverSocket::new).map(lifetime::own);
        predecessor = socket.isEmpty()
                ? Optional.empty()
                : Predecessor.call(socket.get(), role).map(lifetime::own);
    }

    public Map<String, FileDescriptor> inheritedSockets() {
        return predecessor.map(Predecessor::sockets).orElse(Map.of());
    }

    public Optional<EmbeddedStore> inheritedStore() {
        return predecessor.flatMap(Predecessor::embeddedStore);
    }

    /**
     * Replaces the predecessor, if there is one, and lets a successor find this process. A {@link Failure} leaves the
     * predecessor in charge.
     */
    public void takeCharge(TakeoverParty party) throws InterruptedException {
        if (socket.isEmpty()) {
            return;
        }
        listener = Optional.of(new TakeoverListener(role, party, replaced, meters));
        listener.get().listen(socket.get(), lifetime.bounded("takeover", CONVERSATIONS, 1));
        if (predecessor.isPresent()) {
            try {
                replace(predecessor.get(), party);
            } catch (TimeoutException e) {
                throw socket.get().failure(String.valueOf(e.getMessage()));
            }
        }
        socket.get().publish();
    }

    /** Whether this process has replaced another. */
    public boolean tookOver() {
        return tookOver;
    }

    /** Whether the work is this process's: no longer a predecessor's, and not yet a successor's. */
    public boolean isInCharge() {
        return (predecessor.isEmpty() || tookOver) && !replaced.isDone();
    }

    /** Whether the predecessor still runs, and so may have clients. */
    public boolean hasPredecessor() {
        return predecessor.filter(Predecessor::isPresent).isPresent();
    }

    /** The last reports of a process that was replaced come through this one, which must therefore outlast it. */
    public void awaitPredecessor(Duration timeout) throws InterruptedException {
        if (tookOver) {
            predecessor.orElseThrow().awaitExit(timeout);
        }
    }

    /** Completes when a successor serves, and this process should drain. */
    public CompletableFuture<Void> replaced() {
        return replaced;
    }

    /** Call before the sockets close, since they cannot be offered then. */
    public void refuseSuccessors() {
        listener.ifPresent(TakeoverListener::stopping);
    }

    @Override
    public void close() {
        refuseSuccessors();
        lifetime.close();
    }

    private void replace(Predecessor old, TakeoverParty party) throws InterruptedException, TimeoutException {
        party.prepare(PREPARE_TIMEOUT);
        party.adopt(old.takeServices(), ADOPT_TIMEOUT);
        party.sockets().ifPresent(Sockets::startAccepting);
        // Before the other exits, which systemd would take for the end of the unit.
        Systemd.announce();
        old.dismiss();
        tookOver = true;
        lifetime.bounded("predecessor", 1, 1).execute(() -> old.relayReports(party::accept));
    }
}
