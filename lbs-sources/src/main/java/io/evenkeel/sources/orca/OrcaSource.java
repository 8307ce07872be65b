package io.evenkeel.sources.orca;

import io.evenkeel.api.Measurement;
import io.evenkeel.sources.LoadSource;
import io.evenkeel.sources.dial.EndpointDialer;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/** Asks listed endpoints for their ORCA reports. It holds what all the streams of one worker share. */
public final class OrcaSource implements LoadSource {
    /** Each stream is a connection, and so a file descriptor. */
    public static final int DEFAULT_MAX_STREAMS = 10_000;

    final EndpointDialer dialer;
    final Semaphore permits;
    final ScheduledExecutorService thread;
    final LongSupplier clock;
    final OrcaMeters meters;

    /**
     * @param thread has exactly one
     * @param clock monotonic nanoseconds
     */
    public OrcaSource(
            EndpointDialer dialer,
            int maxStreams,
            ScheduledExecutorService thread,
            LongSupplier clock,
            MeterRegistry meters) {
        this.dialer = dialer;
        this.permits = new Semaphore(maxStreams);
        this.thread = thread;
        this.clock = clock;
        this.meters = new OrcaMeters(meters);
    }

    @Override
    public LoadSubscription subscribe(String service, Consumer<Measurement> listener) {
        return new OrcaSubscription(this, listener);
    }
}
