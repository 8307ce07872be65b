package io.evenkeel.agent;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.evenkeel.api.Durations;
import io.evenkeel.proto.v1.Takeover;
import io.evenkeel.transport.process.Systemd;
import io.evenkeel.transport.takeover.EmbeddedStore;
import io.evenkeel.transport.takeover.Predecessor;
import io.evenkeel.transport.takeover.TakeoverListener;
import io.evenkeel.transport.takeover.Successor;
import io.evenkeel.transport.takeover.TakeoverSocket;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.channel.unix.FileDescriptor;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * An agent's part in takeovers. Both agents report for a moment, and then the old one leaves without a goodbye. Only the
 * socket of {@code --http} changes hands.
 */
final class AgentTakeover implements TakeoverListener.Incumbent, AutoCloseable {
    private static final String ROLE = "agent";

    /** Shorter than the predecessor's patience, so that the reason is logged here. */
    private static final Duration TO_BE_HEARD = TakeoverListener.STARTUP_TIMEOUT.minusSeconds(10);

    private final TakeoverSocket socket;
    private final Optional<Predecessor> predecessor;
    private final Optional<AgentListener> probes;
    private final TakeoverListener succession;
    private final CompletableFuture<Void> replaced = new CompletableFuture<>();
    private boolean closed;

    /** Fetches the sockets of the agent at the path, if there is one. It goes on until {@link #takeCharge}. */
    AgentTakeover(Path path, Optional<AgentListener> probes, MeterRegistry meters) throws InterruptedException {
        this.socket = new TakeoverSocket(path);
        this.predecessor = Predecessor.call(socket, ROLE);
        this.probes = probes;
        // One thread for the successor, and one to tell others that it is not their turn.
        ThreadPoolExecutor conversations = new ThreadPoolExecutor(
                0,
                2,
                1,
                TimeUnit.SECONDS,
                new SynchronousQueue<>(),
                new ThreadFactoryBuilder().setDaemon(true).build());
        this.succession = new TakeoverListener(this, conversations, meters);
    }

    Map<String, FileDescriptor> inherited() {
        return predecessor.map(Predecessor::sockets).orElse(Map.of());
    }

    /** Dismisses the predecessor once a proxy has heard these wards. If none does, it throws and the other stays. */
    void takeCharge(List<MonitoredEndpoint> endpoints) throws InterruptedException {
        succession.listen(socket);
        if (predecessor.isPresent()) {
            try (Predecessor old = predecessor.get()) {
                awaitHeard(endpoints);
                var unused = old.takeServices();
                probes.ifPresent(AgentListener::startAccepting);
                // Before the other exits, which systemd would take for the end of the unit.
                Systemd.announce();
                old.dismiss();
            }
        } else {
            Systemd.announce();
        }
        socket.publish();
    }

    /** Completes when a successor reports this agent's endpoints. */
    CompletableFuture<Void> replaced() {
        return replaced;
    }

    @Override
    public String role() {
        return ROLE;
    }

    @Override
    public Map<String, FileDescriptor> sockets() {
        return probes.map(AgentListener::descriptors).orElse(Map.of());
    }

    @Override
    public Optional<EmbeddedStore> embeddedStore() {
        return Optional.empty();
    }

    @Override
    public List<Takeover.Service> suspend() {
        return List.of();
    }

    @Override
    public void resume(List<Takeover.Service> checkpoints) {
        Systemd.announce();
    }

    @Override
    public void leave(Successor successor) {
        replaced.complete(null);
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            succession.stopping();
            socket.close();
        }
    }

    private void awaitHeard(List<MonitoredEndpoint> endpoints) throws InterruptedException {
        long start = System.nanoTime();
        while (!MonitoredEndpoint.anyDelivered(endpoints)) {
            if (System.nanoTime() - start > TO_BE_HEARD.toNanos()) {
                throw socket.failure("the running agent stays, because no proxy accepted a report of this one within "
                        + Durations.format(TO_BE_HEARD) + "; the log says why");
            }
            Thread.sleep(20);
        }
    }
}
