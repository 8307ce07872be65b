package io.evenkeel.sources.orca;

import io.evenkeel.api.Address;
import io.evenkeel.api.Report;
import io.grpc.ManagedChannel;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Optional;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/** What the ORCA streams of one worker share. */
public final class Orca {
    /** Each stream is a connection, and so a file descriptor. */
    public static final int DEFAULT_MAX_STREAMS = 10_000;

    @FunctionalInterface
    public interface Dialer {
        /** Does not block. With a name, the connection uses TLS, and the certificate must have that name. */
        ManagedChannel dial(Address endpoint, Optional<String> serverName);
    }

    final Dialer dialer;
    final Semaphore room;
    final ScheduledExecutorService thread;
    final LongSupplier clock;
    final OrcaMeters meters;

    /**
     * @param thread has exactly one
     * @param clock monotonic nanoseconds
     */
    public Orca(
            Dialer dialer, int maxStreams, ScheduledExecutorService thread, LongSupplier clock, MeterRegistry meters) {
        this.dialer = dialer;
        this.room = new Semaphore(maxStreams);
        this.thread = thread;
        this.clock = clock;
        this.meters = new OrcaMeters(meters);
    }

    /** Costs nothing until it is told of a service that asks for ORCA. The listener is called on the one thread. */
    public OrcaFeed feed(String service, Consumer<Report> listener) {
        return new OrcaFeed(this, service, listener);
    }
}
