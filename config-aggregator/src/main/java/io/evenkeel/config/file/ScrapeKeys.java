package io.evenkeel.config.file;

import io.evenkeel.api.Metric;
import io.evenkeel.api.ScrapeSettings;
import io.evenkeel.api.yaml.Fields;
import io.evenkeel.api.yaml.Value;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;

/** Reads {@code scrape:}, which is true, false, or a mapping that implies true. */
final class ScrapeKeys {
    private final BiConsumer<String, String> checkQuery;

    ScrapeKeys(BiConsumer<String, String> checkQuery) {
        this.checkQuery = checkQuery;
    }

    Optional<ScrapeSettings> read(Fields top) {
        Value value = top.get("scrape");
        return value.isMapping()
                ? Optional.of(settings(value, top))
                : value.bool("true, false, or keys, such as {port: 9090, path: /metrics}")
                        .filter(on -> on)
                        .map(on -> ScrapeSettings.DEFAULTS);
    }

    /** A model server's load shows in its cache, and whoever writes a query for a figure means it to count. */
    static Set<Metric> defaultMetrics(ScrapeSettings scrape) {
        Set<Metric> metrics = EnumSet.of(Metric.CPU, Metric.INFLIGHT, Metric.UTILIZATION);
        scrape.gpu().ifPresent(query -> metrics.add(Metric.GPU));
        return metrics;
    }

    private ScrapeSettings settings(Value value, Fields top) {
        Fields fields =
                value.fields("port", "path", "tls", "preset", "cpu", "gpu", "utilization", "inflight", "rps", "eps");
        Value port = fields.get("port");
        return new ScrapeSettings(
                // Only Kubernetes has names for ports.
                top.get("endpoints").isAbsent()
                        ? DiscoveryKeys.port(port)
                        : port.integer(1, 65_535).map(String::valueOf),
                fields.get("path").as(RequestPaths::require).orElse(ScrapeSettings.DEFAULTS.path()),
                fields.get("tls").bool(),
                fields.get("preset").keyword(ScrapeSettings.Preset.class).orElse(ScrapeSettings.DEFAULTS.preset()),
                query(fields.get("cpu")),
                query(fields.get("gpu")),
                query(fields.get("utilization")),
                query(fields.get("inflight")),
                query(fields.get("rps")),
                query(fields.get("eps")));
    }

    private Optional<String> query(Value value) {
        return value.as((field, text) -> {
            checkQuery.accept(field, text.strip());
            return text.strip();
        });
    }
}
