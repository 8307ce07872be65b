package io.evenkeel.config.file;

import com.google.common.collect.Comparators;
import com.google.common.io.Resources;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Limits;
import io.evenkeel.api.Metric;
import io.evenkeel.api.Names;
import io.evenkeel.api.OverflowSettings;
import io.evenkeel.api.ScrapeSettings;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.yaml.Document;
import io.evenkeel.api.yaml.Fields;
import io.evenkeel.api.yaml.Problem;
import io.evenkeel.api.yaml.Value;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Collection;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** Turns a service file into a service's effective settings, or into a list of everything that is wrong with it. */
public final class ServiceFileParser {
    static final List<String> KEYS = List.of(
            "service",
            "endpoints",
            "kubernetes",
            "strategy",
            "metrics",
            "orca",
            "scrape",
            "health_check",
            "interval",
            "expire_after",
            "slow_start",
            "capacity",
            "subset",
            "picker",
            "zone_affinity",
            "affinity",
            "split",
            "datacenters",
            "overflow",
            "cluster");

    static final int MAX_DATACENTERS = 64;
    /** Endpoints report about once an interval, so a default any shorter would remove them between two reports. */
    private static final int EXPIRY_INTERVALS = 3;

    /** Three shares of 33.3 are a whole. */
    private static final double ROUNDING = 0.1001;

    private final List<String> strategies;
    private final ScrapeKeys scrapeKeys;

    /**
     * @param strategies the names that {@code strategy:} may use
     * @param checkQuery takes a field and a query of {@code scrape:}, and refuses with an {@link InvalidValueException}
     */
    public ServiceFileParser(Collection<String> strategies, BiConsumer<String, String> checkQuery) {
        this.scrapeKeys = new ScrapeKeys(checkQuery);
        this.strategies = strategies.stream().sorted().toList();
    }

    /** The JSON Schema of service files. It knows only the strategies that come with Evenkeel. */
    public static String schema() {
        try {
            return Resources.toString(
                    Resources.getResource(ServiceFileParser.class, "service.schema.json"), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Never throws on bad content. */
    public ServiceFile parse(String path, byte[] content) {
        Document document = Document.parse(content);
        Fields top = document.root().fields(KEYS.toArray(String[]::new));
        Optional<String> service = document.isReadable() ? service(top.get("service"), path) : Optional.empty();
        ServiceConfig config = settings(top, ServiceConfig.defaults(service.orElse("unnamed")));
        config.orca().ifPresent(on -> DiscoveryKeys.requireList(top, top.get("orca")));
        config.scrape().ifPresent(on -> DiscoveryKeys.requireList(top, top.get("scrape")));
        OverflowKeys.requireFraction(top, config);
        List<Problem> problems = document.problems();
        // A broken file without a `service:` key may have lost or misspelt it, so its name proves nothing.
        boolean certain = problems.isEmpty() || !top.get("service").isAbsent();
        return new ServiceFile(
                path,
                ServiceFile.digestOf(content),
                certain ? service.orElse(null) : null,
                problems.isEmpty() ? config : null,
                problems,
                document.isBlank(),
                problems.isEmpty() ? UnreadKey.in(top, config) : List.of());
    }

    /** Never throws on a file that cannot be read. */
    public ServiceFile parse(FileTree.Entry entry) {
        try {
            return parse(entry.path(), entry.read());
        } catch (IOException e) {
            return ServiceFile.unreadable(entry.path(), FileTree.reason(e));
        }
    }

    private static Optional<String> service(Value value, String path) {
        if (!value.isAbsent()) {
            return value.as((field, text) -> Names.requireName(field, text.strip()));
        }
        try {
            return Optional.of(Names.requireName("service", ServiceFile.defaultService(path)));
        } catch (InvalidValueException e) {
            value.reject(e.value(), e.expected() + "; rename the file, or give it a \"service:\" key");
            return Optional.empty();
        }
    }

    ServiceConfig settings(Fields top, ServiceConfig defaults) {
        Duration interval = top.get("interval")
                .duration(Duration.ofMillis(10), Duration.ofHours(1))
                .orElse(defaults.interval());
        Optional<ScrapeSettings> scrape = scrapeKeys.read(top);
        return new ServiceConfig(
                defaults.service(),
                DiscoveryKeys.read(top, defaults.service()),
                strategy(top.get("strategy")).orElse(defaults.strategy()),
                metrics(top.get("metrics"))
                        .or(() -> scrape.map(ScrapeKeys::defaultMetrics))
                        .orElse(defaults.metrics()),
                interval,
                top.get("expire_after")
                        .duration(Duration.ofMillis(100), Duration.ofDays(365))
                        .orElse(Comparators.max(defaults.expireAfter(), interval.multipliedBy(EXPIRY_INTERVALS))),
                top.get("slow_start")
                        .duration(Duration.ZERO, Duration.ofDays(1))
                        .orElse(interval.multipliedBy(ServiceConfig.DEFAULT_SLOW_START_INTERVALS)),
                clients(top),
                OrcaKeys.read(top),
                scrape,
                HealthCheckKeys.read(top),
                CapacityKeys.read(top));
    }

    private static ClientSettings clients(Fields top) {
        ClientSettings defaults = ClientSettings.DEFAULTS;
        Value subset = top.get("subset");
        boolean zoneAffinity = top.get("zone_affinity").bool().orElse(defaults.zoneAffinity());
        Map<String, Map<String, Double>> datacenters = datacenters(top.get("datacenters"));
        Optional<OverflowSettings> overflow = OverflowKeys.read(top);
        return new ClientSettings(
                top.get("picker").keyword(ClientSettings.Picker.class).orElse(defaults.picker()),
                subset.is("all")
                        ? OptionalInt.empty()
                        : subset.integer(1, Limits.ENDPOINTS_PER_SERVICE)
                                .map(OptionalInt::of)
                                .orElse(defaults.subset()),
                zoneAffinity,
                datacenters,
                defaults.level(),
                ClusterKeys.read(top.get("cluster"), zoneAffinity || !datacenters.isEmpty() || overflow.isPresent()),
                SplitKeys.read(top),
                overflow,
                AffinityKeys.read(top));
    }

    private Optional<Map<String, Double>> strategy(Value value) {
        return value.isMapping()
                ? shares(value, key -> key.keyword(strategies))
                : value.keyword(strategies).map(name -> Map.of(name, 100.0));
    }

    private static Map<String, Map<String, Double>> datacenters(Value value) {
        Map<String, Map<String, Double>> rows = new HashMap<>();
        for (Value.Entry entry : value.entries()) {
            Optional<String> from = entry.key().required("a name").as(Names::requireName);
            shares(entry.value(), key -> key.as(Names::requireName))
                    .ifPresent(row -> from.ifPresent(name -> rows.put(name, row)));
        }
        Set<String> names = new HashSet<>(rows.keySet());
        rows.values().forEach(row -> names.addAll(row.keySet()));
        if (names.size() > MAX_DATACENTERS) {
            value.reject(names.size() + " datacenters", "at most " + MAX_DATACENTERS);
        }
        return rows;
    }

    /** Names with percentages that add up to 100. */
    private static Optional<Map<String, Double>> shares(Value value, Function<Value, Optional<String>> nameOf) {
        List<Value.Entry> entries = value.entries();
        Map<String, Double> shares = new TreeMap<>();
        for (Value.Entry entry : entries) {
            Optional<String> name = nameOf.apply(entry.key().required("a name"));
            Optional<Double> share =
                    entry.value().required("a percentage from 0 to 100").percentage();
            if (name.isPresent() && share.isPresent() && shares.put(name.get(), share.get()) != null) {
                entry.key().reject("each name once");
            }
        }
        if (shares.isEmpty() || shares.size() < entries.size()) {
            return Optional.empty();
        }
        double sum = shares.values().stream().mapToDouble(Double::doubleValue).sum();
        if (Math.abs(sum - 100) > ROUNDING) {
            BigDecimal total = new BigDecimal(sum, MathContext.DECIMAL32).stripTrailingZeros();
            value.reject("a total of " + total.toPlainString(), "percentages that add up to 100, such as 30 and 70");
        } else if (Math.abs(sum - 100) > 1e-9 || shares.size() == 1) {
            shares.replaceAll((name, share) -> share / sum * 100);
        }
        return Optional.of(shares);
    }

    private static Optional<Set<Metric>> metrics(Value value) {
        Set<Metric> metrics = EnumSet.noneOf(Metric.class);
        value.oneOrMany().forEach(item -> item.keyword(Metric.class).ifPresent(metrics::add));
        return metrics.isEmpty() ? Optional.empty() : Optional.of(metrics);
    }
}
