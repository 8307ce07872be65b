package io.evenkeel.sources.scrape;

import com.google.common.base.Ascii;
import com.google.common.collect.Maps;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.SourceStatus;
import io.evenkeel.api.memory.MemoryBudget;
import io.evenkeel.sources.LoadSource;
import io.evenkeel.sources.dial.CallQueue;
import io.evenkeel.sources.dial.EndpointClient;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.EnumSet;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * Reads the Prometheus pages of listed endpoints. It holds what all the services of one worker share. Each endpoint keeps a
 * permit for one connection for as long as it is listed, so one that hangs takes nothing from another.
 */
public final class ScrapeSource implements LoadSource {
    static final String ORIGIN = "scrape";
    static final SourceStatus WAITING = new SourceStatus(ORIGIN, "waiting for the first pages", "");

    enum PageResult {
        TAKEN,
        /** It came, and lacks figures. */
        UNUSABLE,
        FAILED,
        /** It was due, and the worker had not yet got round to the one before. */
        SKIPPED,
        OVER_LIMIT
    }

    final EndpointClient client;
    final CallQueue calls;
    final Semaphore permits;
    final MemoryBudget memory;
    final ScheduledExecutorService thread;
    final Scheduler scheduler;
    final LongSupplier clock;
    private final Map<PageResult, Counter> pages;

    /**
     * @param memory pays for the series that are kept from one page to the next
     * @param thread has exactly one
     * @param clock monotonic nanoseconds
     */
    public ScrapeSource(
            EndpointClient client,
            int maxEndpoints,
            MemoryBudget memory,
            ScheduledExecutorService thread,
            LongSupplier clock,
            MeterRegistry meters) {
        this.client = client;
        this.calls = client.queue(thread);
        this.permits = new Semaphore(maxEndpoints);
        this.memory = memory;
        this.thread = thread;
        this.scheduler = Schedulers.fromExecutorService(thread);
        this.clock = clock;
        pages = Maps.toMap(
                EnumSet.allOf(PageResult.class),
                result -> meters.counter("evenkeel.scrape.pages", "result", Ascii.toLowerCase(result.name())));
    }

    @Override
    public LoadSubscription subscribe(String service, Consumer<Measurement> listener) {
        return new ScrapeSubscription(this, listener);
    }

    void count(PageResult result) {
        Objects.requireNonNull(pages.get(result)).increment();
    }
}
