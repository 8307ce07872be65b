package io.evenkeel.app.server;

import io.evenkeel.db.GroupMember;
import io.evenkeel.proto.v1.Takeover;
import io.evenkeel.transport.listen.Listener;
import io.evenkeel.transport.process.Systemd;
import io.evenkeel.transport.takeover.EmbeddedStore;
import io.evenkeel.transport.takeover.Predecessor;
import io.evenkeel.transport.takeover.TakeoverListener;
import io.evenkeel.transport.takeover.Successor;
import io.evenkeel.transport.takeover.TakeoverSocket;
import io.netty.channel.unix.FileDescriptor;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/** A process's part in takeovers: first as the successor of the one at its path, then as the one to be replaced. */
final class ServerTakeover implements TakeoverListener.Incumbent {
    /** The one with the successor, and a few to tell others that it is not their turn. */
    private static final int CONVERSATIONS = 4;

    /** Shorter than the predecessor's patience, so that the reason is logged here. */
    private static final Duration TO_REGISTER = Duration.ofSeconds(25);

    private final TakeoverSocket socket;
    private final String role;
    private final Optional<Predecessor> predecessor;
    private final Parts parts;
    private final TakeoverListener succession;
    private final CompletableFuture<Void> replaced = new CompletableFuture<>();

    /** What changes hands. */
    record Parts(
            ProcessContext context, Optional<WorkerRole> worker, Optional<ProxyRole> proxy, Optional<EmbeddedStore> store) {}

    ServerTakeover(TakeoverSocket socket, String role, Optional<Predecessor> predecessor, Parts parts) {
        this.socket = socket;
        this.role = role;
        this.predecessor = predecessor;
        this.parts = parts;
        ProcessContext context = parts.context();
        succession = new TakeoverListener(this, context.lifetime().bounded("succession", CONVERSATIONS, 1), context.meters());
        succession.listen(socket);
    }

    /**
     * Replaces the predecessor. Blocks until this process serves, or throws a {@link Failure} and leaves the other one
     * in charge.
     *
     * @param informed completes when the routing DB has been read
     * @param ready run before the first connection, which may be a probe
     */
    void takeOver(CompletableFuture<Void> informed, GroupMember self, Runnable ready) throws InterruptedException {
        Predecessor old = predecessor.orElseThrow();
        ProcessContext context = parts.context();
        await(
                informed,
                TakeoverListener.STARTUP_TIMEOUT.minusSeconds(10),
                () -> context.obstacle().orElse("it is not ready"));
        List<Takeover.Service> checkpoints = old.takeServices();
        if (parts.worker().isPresent()) {
            WorkerRole worker = parts.worker().get();
            worker.resume(checkpoints);
            await(worker.join(self), TO_REGISTER, () -> "it cannot register in the routing DB");
        }
        ready.run();
        context.sockets().startAccepting();
        // Before the other exits, which systemd would take for the end of the unit.
        Systemd.announce();
        old.dismiss();
        Thread relay = new Thread(() -> relayReports(old), "predecessor");
        relay.setDaemon(true);
        relay.start();
    }

    /** Lets a successor find this process. */
    void publish() {
        socket.publish();
    }

    /** Completes when a successor serves, and this process should drain. */
    CompletableFuture<Void> replaced() {
        return replaced;
    }

    /** The predecessor's last reports come through this process, which therefore outlasts it. */
    void awaitPredecessor(Duration drain) throws InterruptedException {
        if (predecessor.isPresent()) {
            predecessor.get().awaitExit(drain.plus(Listener.GRACE));
        }
    }

    @Override
    public String role() {
        return role;
    }

    @Override
    public Map<String, FileDescriptor> sockets() {
        return parts.context().sockets().descriptors();
    }

    @Override
    public Optional<EmbeddedStore> embeddedStore() {
        return parts.store();
    }

    @Override
    public List<Takeover.Service> suspend() throws InterruptedException {
        return parts.worker().isPresent() ? parts.worker().get().suspend() : List.of();
    }

    @Override
    public void resume(List<Takeover.Service> checkpoints) throws InterruptedException {
        if (parts.worker().isPresent()) {
            parts.worker().get().resume(checkpoints);
        }
        Systemd.announce();
    }

    @Override
    public void leave(Successor successor) {
        parts.context().sockets().stopAccepting();
        parts.proxy().ifPresent(proxy -> proxy.divert(successor::forward));
        replaced.complete(null);
    }

    /** Refuses successors from here on. */
    void stopping() {
        succession.stopping();
    }

    private void relayReports(Predecessor old) {
        try {
            old.relayReports(reports -> parts.proxy().orElseThrow().accept(reports));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void await(CompletableFuture<Void> step, Duration timeout, Supplier<String> obstacle)
            throws InterruptedException {
        try {
            step.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException | TimeoutException e) {
            throw socket.failure("the running process stays, because this one cannot serve: " + obstacle.get());
        }
    }
}
