package io.evenkeel.transport.takeover;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.OverLimitException;
import io.evenkeel.api.Report;
import io.evenkeel.proto.v1.Takeover;
import io.evenkeel.proto.v1.Takeover.SaysCase;
import io.evenkeel.transport.process.Failure;
import io.netty.channel.unix.FileDescriptor;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The process that this one replaces. Call {@link #call}, {@link #takeServices}, {@link #dismiss} and {@link
 * #relayReports} in that order. Should it die once its sockets are here, this one goes on without it; should it refuse,
 * this one gets a {@link Failure}.
 */
final class Predecessor implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Predecessor.class);

    private static final Duration LONGEST_DRAIN = Duration.ofDays(1);

    private final TakeoverSocket socket;
    private final TakeoverConnection connection;
    private final Takeover.Offer offer;
    private final Map<String, FileDescriptor> sockets = new HashMap<>();

    private Predecessor(TakeoverSocket socket, TakeoverConnection connection, String role)
            throws IOException, InterruptedException {
        this.socket = socket;
        this.connection = connection;
        TakeoverSocket.requireSameUser(connection);
        connection.send(Takeover.newBuilder()
                .setHello(Takeover.Hello.newBuilder()
                        .addVersions(TakeoverConnection.VERSION)
                        .setRole(role)
                        .setPid(ProcessHandle.current().pid())));
        offer = connection
                .receive(TakeoverConnection.REPLY_TIMEOUT, SaysCase.OFFER)
                .getOffer();
        List<FileDescriptor> descriptors = connection.fetchDescriptors(offer.getSocketsCount());
        for (int i = 0; i < descriptors.size(); i++) {
            sockets.put(offer.getSockets(i), descriptors.get(i));
        }
    }

    /** Fetches the sockets of the process at the path, which goes on serving. Empty if there is none. */
    static Optional<Predecessor> call(TakeoverSocket socket, String role) throws InterruptedException {
        Optional<TakeoverConnection> connection = socket.dial();
        try {
            return connection.isEmpty()
                    ? Optional.empty()
                    : Optional.of(new Predecessor(socket, connection.get(), role));
        } catch (IOException e) {
            connection.get().close();
            throw failure(socket, e);
        }
    }

    private long pid() {
        return offer.getPid();
    }

    Map<String, FileDescriptor> sockets() {
        return sockets;
    }

    Optional<EmbeddedStore> embeddedStore() {
        return offer.getDataFolder().isEmpty()
                ? Optional.empty()
                : Optional.of(new EmbeddedStore(Path.of(offer.getDataFolder()), offer.getDataPort()));
    }

    /** From here until this process owns them, the services have no loop, and proxies hold their reports. */
    List<Takeover.Service> takeServices() throws InterruptedException {
        List<Takeover.Service> checkpoints = new ArrayList<>();
        try {
            connection.send(Takeover.newBuilder().setReady(true));
            while (true) {
                Takeover next =
                        connection.receive(TakeoverConnection.REPLY_TIMEOUT, SaysCase.SERVICE, SaysCase.RELEASED);
                if (next.hasReleased()) {
                    break;
                }
                checkpoints.add(next.getService());
            }
        } catch (TakeoverConnection.HungUpException e) {
            LOG.warn("Process {} ended before it had handed over its services; carrying on from their tables", pid());
        } catch (IOException e) {
            throw failure(socket, e);
        }
        return checkpoints;
    }

    /** Call once this process accepts on the sockets. */
    void dismiss() throws InterruptedException {
        try {
            connection.send(Takeover.newBuilder().setServing(true));
            connection.receive(TakeoverConnection.REPLY_TIMEOUT, SaysCase.LEAVING);
        } catch (TakeoverConnection.RefusedException e) {
            throw failure(socket, e);
        } catch (IOException e) {
            // To exit now could leave nobody: it may be dead, or about to read that this process serves.
            LOG.warn("Process {} did not confirm that it leaves: {}", pid(), e.getMessage());
        }
    }

    /** Passes on the reports that it takes while it drains. Returns when it has gone. */
    void relayReports(Consumer<List<Report>> receiver) {
        try (connection) {
            while (true) {
                Takeover next = connection.receive(LONGEST_DRAIN, SaysCase.REPORTS, SaysCase.LEAVING);
                if (next.hasReports()) {
                    connection.send(Takeover.newBuilder().setTaken(tryTake(receiver, next)));
                }
            }
        } catch (IOException e) {
            LOG.debug("Process {} has gone", pid(), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Whether it may still have clients. */
    boolean isPresent() {
        return connection.isOpen();
    }

    /** Returns when it has gone, or after this long. */
    void awaitExit(Duration timeout) throws InterruptedException {
        connection.awaitEnd(timeout);
    }

    @Override
    public void close() {
        connection.close();
    }

    private static boolean tryTake(Consumer<List<Report>> receiver, Takeover message) {
        try {
            receiver.accept(Report.fromBatch(message.getReports()));
            return true;
        } catch (OverLimitException | InvalidValueException e) {
            return false;
        }
    }

    private static Failure failure(TakeoverSocket socket, IOException cause) {
        return socket.failure(
                cause instanceof TakeoverConnection.RefusedException
                        ? "the running process stays: " + cause.getMessage()
                        : "cannot take over from the process there: " + cause.getMessage());
    }
}
