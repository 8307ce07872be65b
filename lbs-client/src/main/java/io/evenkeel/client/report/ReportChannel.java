package io.evenkeel.client.report;

import io.grpc.ManagedChannel;
import java.util.concurrent.atomic.AtomicLong;

/** A channel to the proxies, which senders may share. It stays its maker's to shut down. */
public final class ReportChannel {
    final ManagedChannel channel;
    private final AtomicLong abandoned = new AtomicLong();

    public ReportChannel(ManagedChannel channel) {
        this.channel = channel;
    }

    /** Stands for the connection that a call made now would take. */
    long connection() {
        return abandoned.get();
    }

    /**
     * Leaves a connection that has gone silent, and perhaps finds another proxy. Its calls time out one after another, and
     * only the first counts: the others would each cut off the handshake of its replacement.
     */
    void abandon(long connection) {
        if (abandoned.compareAndSet(connection, connection + 1)) {
            channel.enterIdle();
        }
    }
}
