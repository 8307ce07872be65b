package io.evenkeel.api;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A service's effective settings, with every default filled in.
 *
 * @param strategy each strategy's percentage of the blend; they add up to 100, and one at 0 is a dry run
 * @param orca present if the owner is to ask the endpoints for their load
 * @param scrape present if the owner is to read their Prometheus pages
 * @param healthCheck present if the owner is to probe them
 */
public record ServiceConfig(
        String service,
        Discovery discovery,
        Map<String, Double> strategy,
        Set<Metric> metrics,
        Duration interval,
        Duration expireAfter,
        Duration slowStart,
        ClientSettings clients,
        Optional<OrcaSettings> orca,
        Optional<ScrapeSettings> scrape,
        Optional<HealthCheckSettings> healthCheck,
        CapacitySettings capacity) {

    public static final Duration DEFAULT_INTERVAL = Duration.ofSeconds(5);
    public static final Duration DEFAULT_EXPIRE_AFTER = Duration.ofSeconds(60);
    public static final int DEFAULT_SLOW_START_INTERVALS = 12;

    public ServiceConfig {
        Names.requireName("service", service);
        strategy = Map.copyOf(strategy);
        metrics = Set.copyOf(metrics);
        clients = clients.withLevel(strategy.getOrDefault("round_robin", 0.0) == 100);
    }

    /** For a service whose endpoints report by themselves. */
    public ServiceConfig(
            String service,
            Discovery discovery,
            Map<String, Double> strategy,
            Set<Metric> metrics,
            Duration interval,
            Duration expireAfter,
            Duration slowStart,
            ClientSettings clients) {
        this(
                service,
                discovery,
                strategy,
                metrics,
                interval,
                expireAfter,
                slowStart,
                clients,
                Optional.empty(),
                Optional.empty(),
                Optional.empty(),
                CapacitySettings.DEFAULTS);
    }

    public ServiceConfig withDiscovery(Discovery other) {
        return new ServiceConfig(
                service,
                other,
                strategy,
                metrics,
                interval,
                expireAfter,
                slowStart,
                clients,
                orca,
                scrape,
                healthCheck,
                capacity);
    }

    public ServiceConfig withClients(ClientSettings other) {
        return new ServiceConfig(
                service,
                discovery,
                strategy,
                metrics,
                interval,
                expireAfter,
                slowStart,
                other,
                orca,
                scrape,
                healthCheck,
                capacity);
    }

    /** Whether a source lists the endpoints. If not, they register by reporting. */
    public boolean hasList() {
        return !(discovery instanceof Discovery.ByReport);
    }

    /** Whether all weights are written by hand. Whoever does that wants them as written, and now. */
    public boolean isStatic() {
        return strategy.getOrDefault("static", 0.0) >= 100;
    }

    /** The longest that a source of load may take between measurements, whatever it is asked for. */
    public Duration slowestSource() {
        return orca.isPresent() ? OrcaSettings.STOCK_PERIOD : Duration.ZERO;
    }

    /** The settings of a service that has no file. */
    public static ServiceConfig defaults(String service) {
        return new ServiceConfig(
                service,
                new Discovery.ByReport(),
                Map.of("pid", 100.0),
                Set.of(Metric.CPU, Metric.INFLIGHT),
                DEFAULT_INTERVAL,
                DEFAULT_EXPIRE_AFTER,
                DEFAULT_INTERVAL.multipliedBy(DEFAULT_SLOW_START_INTERVALS),
                ClientSettings.DEFAULTS);
    }

    /** Where a service's endpoints come from. */
    public sealed interface Discovery {
        /** Names what lists them, and stays the same when only the list or the port changes. Tables store it. */
        default String source() {
            if (this instanceof Kubernetes named) {
                return named.namespace() + "/" + named.service();
            }
            return this instanceof ByReport ? "" : this instanceof OptedIn ? "opt-in" : "file";
        }

        /** Endpoints register by reporting, and expire when they stop. */
        record ByReport() implements Discovery {}

        /** The source in which the service opted in lists them. No file says this: a worker puts it for {@link ByReport}. */
        record OptedIn() implements Discovery {}

        /** A file said where, and a worker that cannot find that file puts this. Nothing lists them, so the last list stands. */
        record Unknown() implements Discovery {}

        /** The file lists them. Reports from other addresses are ignored. */
        record Fixed(List<Listing> endpoints) implements Discovery {
            public Fixed {
                endpoints = List.copyOf(endpoints);
            }
        }

        /**
         * The pods behind a Kubernetes Service.
         *
         * @param port the name or number of one of the Service's ports; empty for its only one
         */
        record Kubernetes(String namespace, String service, String port) implements Discovery {}
    }
}
