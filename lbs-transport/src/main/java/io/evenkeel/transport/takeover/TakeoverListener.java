package io.evenkeel.transport.takeover;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.proto.v1.Takeover;
import io.evenkeel.proto.v1.Takeover.SaysCase;
import io.evenkeel.transport.listen.Sockets;
import io.evenkeel.transport.process.Systemd;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.channel.unix.FileDescriptor;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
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
final class TakeoverListener {
    private static final Logger LOG = LoggerFactory.getLogger(TakeoverListener.class);

    /** How long a successor may take to read the routing DB. */
    static final Duration STARTUP_TIMEOUT = Duration.ofMinutes(2);

    private final String role;
    private final TakeoverParty party;
    private final CompletableFuture<Void> replaced;
    private final Counter abandoned;

    /** Why no successor is accepted at present. */
    private final AtomicReference<@Nullable String> busy = new AtomicReference<>();

    /** Completes {@code replaced} once a successor serves. */
    TakeoverListener(String role, TakeoverParty party, CompletableFuture<Void> replaced, MeterRegistry meters) {
        this.role = role;
        this.party = party;
        this.replaced = replaced;
        this.abandoned = meters.counter("evenkeel.takeovers.abandoned");
    }

    /** {@code conversations} bounds how many callers are answered at once, if only to be refused. */
    void listen(TakeoverSocket socket, Executor conversations) {
        socket.listen(connection -> {
            try {
                conversations.execute(() -> answer(connection));
            } catch (RejectedExecutionException e) {
                connection.close();
            }
        });
    }

    /** Its sockets are about to close, and cannot be offered. */
    void stopping() {
        busy.set("it is stopping; start again when it has exited");
    }

    private void answer(TakeoverConnection connection) {
        String turn = null;
        try {
            TakeoverSocket.requireSameUser(connection);
            Takeover.Hello hello = connection
                    .receive(TakeoverConnection.REPLY_TIMEOUT, SaysCase.HELLO)
                    .getHello();
            requireCompatible(hello);
            turn = "process " + hello.getPid() + " is taking over from it; start again when that one is ready";
            String other = busy.compareAndExchange(null, turn);
            if (other != null) {
                throw new IOException(other);
            }
            handOver(connection);
            LOG.info("Process {} has taken over; draining", hello.getPid());
            party.sockets().ifPresent(Sockets::stopAccepting);
            party.divertReports(new Successor(connection));
            replaced.complete(null);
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
            throw new IOException(
                    "it speaks version " + TakeoverConnection.VERSION + " of the handshake, and the new one "
                            + hello.getVersionsList() + "; stop it, and start the new one");
        }
        if (!hello.getRole().equals(role)) {
            throw new IOException("it is `" + role + "`, and the new one `"
                    + InvalidValueException.printable(hello.getRole()) + "`; give each role a path of its own");
        }
    }

    private void handOver(TakeoverConnection connection) throws IOException, InterruptedException {
        offerSockets(connection);
        connection.receive(STARTUP_TIMEOUT, SaysCase.READY);
        List<Takeover.Service> checkpoints = party.suspend();
        try {
            for (Takeover.Service checkpoint : checkpoints) {
                connection.send(Takeover.newBuilder().setService(checkpoint));
            }
            connection.send(Takeover.newBuilder().setReleased(true));
            connection.receive(TakeoverConnection.REPLY_TIMEOUT, SaysCase.SERVING);
            connection.send(Takeover.newBuilder().setLeaving(true));
        } catch (IOException e) {
            party.resume(checkpoints);
            Systemd.announce();
            throw e;
        }
    }

    private void offerSockets(TakeoverConnection connection) throws IOException, InterruptedException {
        Map<String, FileDescriptor> sockets =
                party.sockets().map(Sockets::descriptors).orElse(Map.of());
        Takeover.Offer.Builder offer = Takeover.Offer.newBuilder()
                .setVersion(TakeoverConnection.VERSION)
                .setPid(ProcessHandle.current().pid())
                .addAllSockets(sockets.keySet());
        party.embeddedStore()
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
