package io.evenkeel.sources.scrape;

import io.evenkeel.api.Address;
import io.evenkeel.api.Load;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.ScrapeSettings;
import io.evenkeel.api.memory.Reservation;
import io.evenkeel.sources.EndpointProblems.EndpointProblem;
import io.evenkeel.sources.dial.Destination;
import io.evenkeel.sources.prometheus.Answer;
import io.evenkeel.sources.prometheus.PageRequests;
import io.evenkeel.sources.prometheus.Scrape;
import io.evenkeel.sources.scrape.PageFetch.UnusablePageException;
import io.evenkeel.sources.scrape.ProcessTracker.Continuity;
import io.evenkeel.sources.scrape.ScrapeSource.PageResult;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Exceptions;
import reactor.core.publisher.Mono;

/** One endpoint's page, from one reading to the next. It has one reading under way at most. Only the source's thread uses it. */
final class ScrapedEndpoint {
    /** Where Spring Boot has its page. */
    private static final String ACTUATOR = "/actuator/prometheus";

    /** A rate across a longer gap would be the mean of a time that is long past. */
    private static final int MAX_GAP_INTERVALS = 3;

    private final ScrapeSource source;
    private final ServiceScrape service;
    private final Address address;
    private final Destination destination;
    private final Reservation memory;
    private final ProcessTracker process = new ProcessTracker();
    private PageFigures figures = new PageFigures();
    private String path;
    private boolean hasPermit;
    private boolean queued;
    private boolean closed;
    private @Nullable Disposable reading;
    private @Nullable Scrape last;
    private @Nullable BitSet offers;

    ScrapedEndpoint(ScrapeSource source, ServiceScrape service, Address address, Destination destination) {
        this.source = source;
        this.service = service;
        this.address = address;
        this.destination = destination;
        memory = Reservation.in(source.memory);
        path = service.path();
    }

    Destination destination() {
        return destination;
    }

    /** The recipes that worked on its last page, unless it has had none. */
    Optional<BitSet> offers() {
        return Optional.ofNullable(offers);
    }

    double coresInUse() {
        return figures.coresInUse();
    }

    void read() {
        if (closed || reading != null) {
            return;
        }
        if (queued) {
            fail(PageResult.SKIPPED, ScrapeProblems.TOO_BUSY);
            return;
        }
        queued = true;
        source.calls.add(this::start);
    }

    private void start() {
        queued = false;
        if (closed) {
            return;
        }
        hasPermit = hasPermit || source.permits.tryAcquire();
        if (!hasPermit) {
            fail(PageResult.OVER_LIMIT, ScrapeProblems.OVER_LIMIT);
            return;
        }
        Scrape before = last;
        reading = Mono.defer(() -> new PageFetch(
                                source.client,
                                destination,
                                memory,
                                () -> new Scrape(service.plan().queries(), before, source.clock.getAsLong()))
                        .get(path))
                .timeout(PageRequests.TIMEOUT, source.scheduler)
                .publishOn(source.scheduler)
                .subscribe(this::take, failure -> failed(Exceptions.unwrap(failure)));
    }

    void close() {
        closed = true;
        if (reading != null) {
            reading.dispose();
        }
        if (hasPermit) {
            source.permits.release();
        }
        memory.close();
        service.problems().clear(address);
    }

    private void take(Scrape page) {
        reading = null;
        boolean hasRates = last != null
                && page.at() - last.at()
                        <= MAX_GAP_INTERVALS * service.interval().toNanos() + PageRequests.TIMEOUT.toNanos();
        last = page;
        offers = service.plan().offers(page);
        double start = ScrapePlan.START_TIME.evaluate(page) instanceof Answer.Known known ? known.value() : Double.NaN;
        Continuity continuity = process.next(start, page.end(), page.at());
        if (continuity == Continuity.SEVERAL) {
            fail(PageResult.UNUSABLE, ScrapeProblems.SEVERAL_PROCESSES);
        } else if (continuity == Continuity.SAME && hasRates) {
            measure(page);
        } else {
            source.count(PageResult.TAKEN);
            service.problems().clear(address);
            figures = new PageFigures();
            if (continuity == Continuity.RESTARTED) {
                service.deliver(Measurement.ofRestart(address, ScrapeSource.ORIGIN));
            }
        }
    }

    private void measure(Scrape page) {
        List<Recipe> recipes = service.chosen();
        Load load = figures.read(page, recipes, service.cores(address));
        Optional<EndpointProblem> problem = recipes.isEmpty()
                ? Optional.of(ScrapeProblems.NOTHING_KNOWN)
                : recipes.stream()
                        .filter(recipe -> load.isEmpty() || service.isNeeded(recipe))
                        .flatMap(recipe -> recipe.lack(page).stream())
                        .findFirst()
                        .map(ScrapeProblems::lacks);
        if (problem.isPresent()) {
            fail(PageResult.UNUSABLE, problem.get());
        } else {
            source.count(PageResult.TAKEN);
            service.problems().clear(address);
        }
        if (!load.isEmpty()) {
            service.deliver(new Measurement(address, ScrapeSource.ORIGIN, load));
        }
    }

    private void failed(Throwable failure) {
        reading = null;
        if (memory.bytes() == 0) {
            last = null;
        }
        boolean notFound = failure instanceof UnusablePageException page && page.status == 404;
        if (notFound && path.equals(ScrapeSettings.DEFAULTS.path())) {
            path = ACTUATOR;
            read();
            return;
        }
        fail(PageResult.FAILED, ScrapeProblems.of(failure, destination, notFound ? service.path() : path));
        // Until a page has come from there, the other path is only a guess.
        path = notFound || last == null ? service.path() : path;
    }

    private void fail(PageResult result, EndpointProblem problem) {
        source.count(result);
        service.problems().raise(address, problem);
    }
}
