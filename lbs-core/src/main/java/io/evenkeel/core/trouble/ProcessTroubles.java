package io.evenkeel.core.trouble;

import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.proto.v1.Event;
import io.evenkeel.proto.v1.TroubleStatus;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.helpers.NOPLogger;

/**
 * What one process finds wrong, beyond what its services' loops do. Run it every {@link #PERIOD}. Whatever it finds is logged
 * by the code that meets it, so nothing is logged here.
 */
public final class ProcessTroubles implements Runnable {
    public static final Duration PERIOD = Duration.ofSeconds(1);

    /** One mistake can trouble every service at once, and must not push all else out of the log. */
    private static final int EVENTS_PER_RUN = 10;

    private final List<Supplier<List<Trouble>>> checks = new CopyOnWriteArrayList<>();
    private final TroubleTracker tracker;
    private final Consumer<Event> events;
    private int recorded;

    public ProcessTroubles(InstantSource clock, Consumer<Event> events, MeterRegistry meters) {
        this.events = events;
        tracker = new TroubleTracker(clock, this::record, NOPLogger.NOP_LOGGER, meters);
        tracker.countEveryKind();
    }

    /** A check returns what is wrong now. It must be cheap, and is never run twice at once. */
    public void add(Supplier<List<Trouble>> check) {
        checks.add(check);
    }

    @Override
    public synchronized void run() {
        recorded = 0;
        tracker.update(checks.stream().flatMap(check -> check.get().stream()).toList());
    }

    /** Checks again first, so that nobody is told less than the process knows. */
    public List<TroubleStatus> now() {
        run();
        return tracker.standing();
    }

    private void record(Event event) {
        if (!event.hasService() || recorded++ < EVENTS_PER_RUN) {
            events.accept(event);
        }
    }
}
