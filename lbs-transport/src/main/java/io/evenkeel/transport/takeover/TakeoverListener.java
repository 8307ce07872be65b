package io.evenkeel.transport.takeover;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.proto.v1.Takeover;
import io.evenkeel.proto.v1.Takeover.SaysCase;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.channel.unix.FileDescriptor;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers processes that want to replace this one, one at a time. Nothing here is given up for good until the successor
 * says that it serves, so whatever goes wrong before then leaves this process as it was.
 */
public final class TakeoverListener {
    private static final Logger LOG = LoggerFactory.getLogger(TakeoverListener.class);

    /** How long a successor may take to read the routing DB. */
    public static final Duration STARTUP_TIMEOUT = Duration.ofMinutes(2);

    /** The process that is being replaced. */
    public interface Incumbent {
        String role();

        Map<String, FileDescriptor> sockets();

        Optional<EmbeddedStore> embeddedStore();

        /** Stops the services' loops. */
        List<Takeover.Service> suspend() throws InterruptedException;

        /** Runs them again, because the successor failed. */
        void resume(List<Takeover.Service> checkpoints) throws InterruptedException;

        /** Begins to drain. {@code successor} takes reports for the services that this process had. */
        void leave(Successor successor);
    }

    private final Incumbent incumbent;
    private final Executor conversations;
    private final Counter abandoned;

    /** Why no successor is heard at present. */
    private final AtomicReference<@Nullable String> busy = new AtomicReference<>();

    /** {@code conversations} bounds how many callers are heard at once, if only to be refused. */
    public TakeoverListener(Incumbent incumbent, Executor conversations, MeterRegistry meters) {
        this.incumbent = incumbent;
        this.conversations = conversations;
        this.abandoned = meters.counter("evenkeel.takeovers.abandoned");
    }

    public void listen(TakeoverSocket socket) {
        socket.listen(connection -> {
            try {
                conversations.execute(() -> answer(connection));
            } catch (RejectedExecutionException e) {
                connection.close();
            }
        });
    }

    /** Its sockets are about to close, and cannot be offered. */
    public void stopping() {
        busy.set("it is stopping; start again when it has exited");
    }

    private void answer(TakeoverConnection connection) {
        String turn = null;
        try {
            TakeoverSocket.requireSameUser(connection);
            Takeover.Hello hello = connection.receive(TakeoverConnection.REPLY_TIMEOUT, SaysCase.HELLO).getHello();
            requireCompatible(hello);
            turn = "process " + hello.getPid() + " is taking over from it; start again when that one is ready";
            String other = busy.compareAndExchange(null, turn);
            if (other != null) {
                throw new IOException(other);
            }
            handOver(connection);
            LOG.info("Process {} has taken over; draining", hello.getPid());
            incumbent.leave(new Successor(connection));
        } catch (IOException e) {
            abandoned.increment();
            LOG.warn("A takeover was abandoned, and this process goes on: {}", e.getMessage());
            busy.compareAndSet(turn, null);
            refuse(connection, String.valueOf(e.getMessage()));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            connection.close();
        }
    }

    private void requireCompatible(Takeover.Hello hello) throws IOException {
        if (!hello.getVersionsList().contains(TakeoverConnection.VERSION)) {
            throw new IOException("it speaks version " + TakeoverConnection.VERSION + " of the handshake, and the new one "
                    + hello.getVersionsList() + "; stop it, and start the new one");
        }
        if (!hello.getRole().equals(incumbent.role())) {
            throw new IOException("it is `" + incumbent.role() + "`, and the new one `"
                    + InvalidValueException.printable(hello.getRole()) + "`; give each role a path of its own");
        }
    }

    private void handOver(TakeoverConnection connection) throws IOException, InterruptedException {
        offerSockets(connection);
        connection.receive(STARTUP_TIMEOUT, SaysCase.READY);
        List<Takeover.Service> checkpoints = incumbent.suspend();
        try {
            for (Takeover.Service checkpoint : checkpoints) {
                connection.send(Takeover.newBuilder().setService(checkpoint));
            }
            connection.send(Takeover.newBuilder().setReleased(true));
            connection.receive(TakeoverConnection.REPLY_TIMEOUT, SaysCase.SERVING);
            connection.send(Takeover.newBuilder().setLeaving(true));
        } catch (IOException e) {
            incumbent.resume(checkpoints);
            throw e;
        }
    }

    private void offerSockets(TakeoverConnection connection) throws IOException, InterruptedException {
        Map<String, FileDescriptor> sockets = incumbent.sockets();
        Takeover.Offer.Builder offer = Takeover.Offer.newBuilder()
                .setVersion(TakeoverConnection.VERSION)
                .setPid(ProcessHandle.current().pid())
                .addAllSockets(sockets.keySet());
        incumbent
                .embeddedStore()
                .ifPresent(
                        place -> offer.setDataFolder(place.folder().toString()).setDataPort(place.port()));
        connection.send(Takeover.newBuilder().setOffer(offer));
        connection.receive(TakeoverConnection.REPLY_TIMEOUT, SaysCase.SEND_SOCKETS);
        for (FileDescriptor socket : sockets.values()) {
            connection.send(socket);
        }
    }

    private static void refuse(TakeoverConnection connection, String reason) {
        try (connection) {
            connection.send(Takeover.newBuilder().setRefusal(reason));
        } catch (IOException e) {
            LOG.debug("The caller did not hear why it was refused", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
