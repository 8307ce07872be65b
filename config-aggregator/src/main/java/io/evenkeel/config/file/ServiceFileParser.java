package io.evenkeel.config.file;

import com.google.common.io.Resources;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Limits;
import io.evenkeel.api.Listing;
import io.evenkeel.api.Metric;
import io.evenkeel.api.Names;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.ServiceConfig.Discovery;
import io.evenkeel.config.yaml.Document;
import io.evenkeel.config.yaml.Fields;
import io.evenkeel.config.yaml.Problem;
import io.evenkeel.config.yaml.Value;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Turns a service file into a service's effective settings, or into a list of everything that is wrong with it. */
public final class ServiceFileParser {
    static final String[] KEYS = {
        "service", "endpoints", "strategy", "metrics", "interval", "expire_after", "slow_start", "picker"
    };
    static final String[] ENDPOINT_KEYS = {"address", "zone", "weight", "labels"};

    private static final int MAX_LABELS = 64;
    /** Three shares of 33.3 are a whole. */
    private static final double ROUNDING = 0.1001;

    private final List<String> strategies;

    /** {@code strategies} are the names that {@code strategy:} may use. */
    public ServiceFileParser(Collection<String> strategies) {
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
        Fields top = document.root().fields(KEYS);
        Optional<String> service = document.isReadable() ? service(top.get("service"), path) : Optional.empty();
        ServiceConfig config = settings(top, ServiceConfig.defaults(service.orElse("unnamed")));
        List<Problem> problems = document.problems();
        // A broken file without a `service:` key may have lost or misspelt it, so its name proves nothing.
        boolean certain = problems.isEmpty() || !top.get("service").isAbsent();
        return new ServiceFile(
                path,
                ServiceFile.digestOf(content),
                certain ? service.orElse(null) : null,
                problems.isEmpty() ? config : null,
                problems,
                document.isBlank());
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

    private ServiceConfig settings(Fields top, ServiceConfig defaults) {
        Duration interval = top.get("interval")
                .duration(Duration.ofMillis(10), Duration.ofHours(1))
                .orElse(defaults.interval());
        return new ServiceConfig(
                defaults.service(),
                discovery(top.get("endpoints")),
                strategy(top.get("strategy")).orElse(defaults.strategy()),
                metrics(top.get("metrics")).orElse(defaults.metrics()),
                interval,
                top.get("expire_after")
                        .duration(Duration.ofMillis(100), Duration.ofDays(365))
                        .orElse(defaults.expireAfter()),
                top.get("slow_start")
                        .duration(Duration.ZERO, Duration.ofDays(1))
                        .orElse(interval.multipliedBy(ServiceConfig.DEFAULT_SLOW_START_INTERVALS)),
                new ClientSettings(top.get("picker")
                        .keyword(ClientSettings.Picker.class)
                        .orElse(defaults.clients().picker())));
    }

    private static Discovery discovery(Value endpoints) {
        if (endpoints.isAbsent()) {
            return new Discovery.ByReport();
        }
        List<Value> items = endpoints.list();
        if (items.size() > Limits.ENDPOINTS_PER_SERVICE) {
            endpoints.reject(items.size() + " endpoints", "at most " + Limits.ENDPOINTS_PER_SERVICE);
            return new Discovery.Fixed(List.of());
        }
        List<Listing> listings = new ArrayList<>();
        Map<HostPort, Integer> lines = new HashMap<>();
        for (Value item : items) {
            listing(item).ifPresent(listing -> {
                Integer first = lines.putIfAbsent(listing.address(), item.line());
                if (first != null) {
                    item.reject(
                            listing.address().toString(),
                            "each address once, but this repeats the one on line " + first);
                }
                listings.add(listing);
            });
        }
        return new Discovery.Fixed(listings);
    }

    /** An endpoint is a mapping, or just its address. */
    private static Optional<Listing> listing(Value item) {
        if (!item.isMapping()) {
            return address(item).map(address -> new Listing(address, "", 1, Map.of()));
        }
        Fields fields = item.fields(ENDPOINT_KEYS);
        String zone = text(fields.get("zone"));
        double weight = fields.get("weight").number(0.001, 1e9).orElse(1.0);
        Map<String, String> labels = labels(fields.get("labels"));
        return address(fields.get("address")).map(address -> new Listing(address, zone, weight, labels));
    }

    private static Optional<HostPort> address(Value value) {
        return value.required("an address, such as 10.0.0.1:8080").as((field, text) -> {
            HostPort address = HostPort.parse(field, text.strip());
            // Asking for the literal refuses wildcard and multicast addresses.
            Optional<Address> literal = address.literal();
            if (literal.isEmpty() && address.port() == 0) {
                throw new InvalidValueException(field, text, "a port from 1 to 65535");
            }
            return address;
        });
    }

    private static Map<String, String> labels(Value value) {
        Map<String, String> labels = new HashMap<>();
        for (Value.Entry entry : value.entries()) {
            if (labels.put(text(entry.key().required("a name for each label")), text(entry.value())) != null) {
                entry.key().reject("each label once");
            }
        }
        if (labels.size() > MAX_LABELS) {
            value.reject(labels.size() + " labels", "at most " + MAX_LABELS);
        }
        return labels;
    }

    private static String text(Value value) {
        return value.as((field, text) -> Names.requireText(field, text.strip())).orElse("");
    }

    private Optional<Map<String, Double>> strategy(Value value) {
        if (!value.isMapping()) {
            return value.keyword(strategies).map(name -> Map.of(name, 100.0));
        }
        List<Value.Entry> entries = value.entries();
        Map<String, Double> shares = new TreeMap<>();
        for (Value.Entry entry : entries) {
            Optional<String> name = entry.key().required("a strategy").keyword(strategies);
            Optional<Double> share =
                    entry.value().required("a percentage from 0 to 100").percentage();
            if (name.isPresent() && share.isPresent() && shares.put(name.get(), share.get()) != null) {
                entry.key().reject("each strategy once");
            }
        }
        if (shares.isEmpty() || shares.size() < entries.size()) {
            return Optional.empty();
        }
        double sum = shares.values().stream().mapToDouble(Double::doubleValue).sum();
        if (Math.abs(sum - 100) > ROUNDING) {
            value.reject(
                    "a total of "
                            + new BigDecimal(sum, MathContext.DECIMAL32)
                                    .stripTrailingZeros()
                                    .toPlainString(),
                    "percentages that add up to 100, such as {pid: 30, round_robin: 70}");
        } else if (Math.abs(sum - 100) > 1e-9) {
            shares.replaceAll((name, share) -> Math.min(100, share * 100 / sum));
        }
        return Optional.of(shares);
    }

    private static Optional<Set<Metric>> metrics(Value value) {
        Set<Metric> metrics = EnumSet.noneOf(Metric.class);
        for (Value item : value.isList() ? value.list() : List.of(value)) {
            item.keyword(Metric.class).ifPresent(metrics::add);
        }
        return metrics.isEmpty() ? Optional.empty() : Optional.of(metrics);
    }
}
