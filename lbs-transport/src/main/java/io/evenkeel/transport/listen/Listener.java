package io.evenkeel.transport.listen;

import io.evenkeel.api.HostPort;
import java.time.Duration;

/** A server on one of the process's {@link Sockets}. */
public interface Listener extends AutoCloseable {
    /** For requests under way, once the period of a drain is over. */
    Duration GRACE = Duration.ofSeconds(5);

    /**
     * How a process leaves.
     *
     * @param period how long the leaving of its clients may be spread over
     * @param succeeded whether another process serves the same sockets
     */
    record Drain(Duration period, boolean succeeded) {}

    /** With the port that the system chose, if 0 was asked for. */
    HostPort address();

    /** Closes the socket, and then sends clients away without failing what they have under way. Blocks. */
    void drain(Drain drain) throws InterruptedException;

    /** Cuts off whatever is left. */
    @Override
    void close();
}
