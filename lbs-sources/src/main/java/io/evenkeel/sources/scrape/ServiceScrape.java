package io.evenkeel.sources.scrape;

import com.google.common.collect.Iterables;
import com.google.common.primitives.Ints;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClusterSettings;
import io.evenkeel.api.DiscoveredEndpoint;
import io.evenkeel.api.Figure;
import io.evenkeel.api.Measurement;
import io.evenkeel.api.ScrapeSettings;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.SourceStatus;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.sources.EndpointProblems;
import io.evenkeel.sources.dial.Destination;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Reads a service's pages once an interval, under one set of settings. They are read close together, since a round follows the
 * last of them, and then every rate covers the time of one set of weights. Only the source's thread uses it, but for its status.
 */
final class ServiceScrape {
    /** The mean time between one request and the next, so that a large service sends no burst. */
    private static final Duration STAGGER = Duration.ofMillis(2);

    /** Requests start this many at a time, since waking the threads for each would cost as much as a small page does. */
    private static final int GROUP = 10;

    private final ScrapeSource source;
    private final ServiceConfig config;
    private final ScrapeSettings settings;
    private final ScrapePlan plan;
    private final Consumer<Measurement> listener;
    private final EndpointProblems problems;
    private final Future<?> timer;
    private final Map<Address, ScrapedEndpoint> endpoints = new LinkedHashMap<>();
    private final Set<Address> withoutPort = new HashSet<>();
    private final AssumedCores cores = new AssumedCores();
    private volatile List<Recipe> chosen = List.of();
    private volatile int listed;

    /** Of every endpoint, or of none. */
    private volatile Map<Address, Double> statedCores = Map.of();

    ServiceScrape(ScrapeSource source, ServiceConfig config, Consumer<Measurement> listener) {
        this.source = source;
        this.config = config;
        this.listener = listener;
        settings = config.scrape().orElseThrow();
        plan = new ScrapePlan(config);
        problems = new EndpointProblems(ScrapeSource.ORIGIN);
        long interval = config.interval().toNanos();
        // A worker gains many services at once, which should not keep one beat.
        long first = ThreadLocalRandom.current().nextLong(interval / 2);
        timer = source.thread.scheduleWithFixedDelay(this::readAll, first, interval, TimeUnit.NANOSECONDS);
    }

    /** Whether other settings would have it do just the same. */
    boolean suits(ServiceConfig other) {
        return other.scrape().equals(config.scrape())
                && other.interval().equals(config.interval())
                && other.healthCheck().equals(config.healthCheck())
                && other.discovery().getClass() == config.discovery().getClass();
    }

    void list(List<DiscoveredEndpoint> found, ClusterSettings cluster) {
        listed = found.size();
        statedCores = found.stream().allMatch(endpoint -> endpoint.cores() > 0)
                ? found.stream()
                        .collect(Collectors.toMap(DiscoveredEndpoint::address, DiscoveredEndpoint::cores, Math::max))
                : Map.of();
        withoutPort.forEach(problems::clear);
        withoutPort.clear();
        Map<Address, Destination> wanted = new HashMap<>();
        for (DiscoveredEndpoint endpoint : found) {
            Address address = endpoint.address();
            port(endpoint)
                    .ifPresentOrElse(
                            port -> wanted.put(address, Destination.of(address, port, settings.tls(), cluster)),
                            () -> withoutPort.add(address));
        }
        endpoints.entrySet().removeIf(known -> {
            boolean gone = !known.getValue().destination().equals(wanted.get(known.getKey()));
            if (gone) {
                known.getValue().close();
            }
            return gone;
        });
        wanted.forEach(
                (address, to) -> endpoints.computeIfAbsent(address, key -> new ScrapedEndpoint(source, this, key, to)));
        withoutPort.forEach(address -> problems.raise(
                address, ScrapeProblems.noSuchPort(settings.port().orElse(""))));
    }

    void close() {
        timer.cancel(false);
        endpoints.values().forEach(ScrapedEndpoint::close);
    }

    SourceStatus status() {
        String work = chosen.stream().map(this::describe).collect(Collectors.joining("; "));
        SourceStatus status = problems.status(work, listed);
        return status.detail().isEmpty() ? ScrapeSource.WAITING : status;
    }

    ScrapePlan plan() {
        return plan;
    }

    List<Recipe> chosen() {
        return chosen;
    }

    /** Whether a page that lacks it is in trouble. An endpoint shows no requests until it has had some. */
    boolean isNeeded(Recipe recipe) {
        return recipe.queries().keySet().stream()
                .anyMatch(figure ->
                        settings.query(figure).isPresent() || figure == Figure.CPU || figure == Figure.UTILIZATION);
    }

    double cores(Address endpoint) {
        return statedCores.getOrDefault(endpoint, (double) cores.get());
    }

    String path() {
        return settings.path();
    }

    Duration interval() {
        return config.interval();
    }

    EndpointProblems problems() {
        return problems;
    }

    void deliver(Measurement measurement) {
        listener.accept(measurement);
    }

    private String describe(Recipe recipe) {
        String divisor = statedCores.isEmpty()
                ? Trouble.count(cores.get(), "assumed core", "assumed cores")
                : "each pod's limit or request";
        return recipe.description() + (recipe.inCores() ? " over " + divisor : "");
    }

    private Optional<Integer> port(DiscoveredEndpoint endpoint) {
        String port = settings.port().orElse(Integer.toString(endpoint.address().port()));
        return Optional.ofNullable(Ints.tryParse(port))
                .or(() -> Optional.ofNullable(endpoint.ports().get(port)));
    }

    private void readAll() {
        chosen = plan.choose(endpoints.values().stream()
                .flatMap(endpoint -> endpoint.offers().stream())
                .toList());
        cores.observe(endpoints.values().stream()
                .map(ScrapedEndpoint::coresInUse)
                .filter(Double::isFinite)
                .toList());
        long gap = Math.min(STAGGER.toNanos(), config.interval().toNanos() / Math.max(1, endpoints.size()));
        long delay = 0;
        for (List<ScrapedEndpoint> group : Iterables.partition(endpoints.values(), GROUP)) {
            var unused =
                    source.thread.schedule(() -> group.forEach(ScrapedEndpoint::read), delay, TimeUnit.NANOSECONDS);
            delay += GROUP * gap;
        }
    }
}
