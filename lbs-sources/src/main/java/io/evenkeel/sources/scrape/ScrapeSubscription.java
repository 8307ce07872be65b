package io.evenkeel.sources.scrape;

import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.SourceStatus;
import io.evenkeel.sources.LoadSource.LoadSubscription;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps a {@link ServiceScrape} running for as long as a service's settings ask for one. */
final class ScrapeSubscription implements LoadSubscription {
    private final ScrapeSource source;
    private final Consumer<Measurement> listener;
    private boolean started;

    // The source's thread writes these.
    private volatile @Nullable ServiceScrape running;
    private volatile SourceStatus idle = ScrapeSource.WAITING;

    ScrapeSubscription(ScrapeSource source, Consumer<Measurement> listener) {
        this.source = source;
        this.listener = listener;
    }

    @Override
    public void update(ServiceConfig config, List<DiscoveredEndpoint> listed) {
        if (config.scrape().isEmpty()) {
            close();
        } else {
            started = true;
            source.thread.execute(() -> follow(config, listed));
        }
    }

    @Override
    public Optional<SourceStatus> status() {
        ServiceScrape scrape = running;
        return started ? Optional.of(scrape == null ? idle : scrape.status()) : Optional.empty();
    }

    @Override
    public void close() {
        if (started) {
            started = false;
            source.thread.execute(this::stop);
        }
    }

    private void follow(ServiceConfig config, List<DiscoveredEndpoint> listed) {
        ServiceScrape scrape = running;
        try {
            if (scrape == null || !scrape.suits(config)) {
                stop();
                scrape = new ServiceScrape(source, config, listener);
            }
            scrape.list(listed, config.clients().cluster());
            running = scrape;
        } catch (InvalidValueException e) {
            idle = new SourceStatus(
                    ScrapeSource.ORIGIN, String.valueOf(e.getMessage()), "mend the query, or upgrade this worker");
        }
    }

    private void stop() {
        ServiceScrape scrape = running;
        if (scrape != null) {
            scrape.close();
        }
        running = null;
        idle = ScrapeSource.WAITING;
    }
}
