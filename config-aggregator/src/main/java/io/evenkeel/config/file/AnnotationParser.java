package io.evenkeel.config.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.evenkeel.api.ClusterSettings;
import io.evenkeel.api.ClusterSettings.CircuitBreakers;
import io.evenkeel.api.Limits;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.yaml.Document;
import io.evenkeel.api.yaml.Fields;
import io.evenkeel.api.yaml.Problem;
import io.evenkeel.api.yaml.Value;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Reads the settings that a Kubernetes Service carries. They are a service file's, but whoever may edit that one Service writes
 * them. So they must not reach other services, nor what clients and workers share between services.
 */
public final class AnnotationParser {
    /** A key that is added to service files is refused here until someone has thought about its reach. */
    static final Set<String> ALLOWED = Set.of(
            "strategy",
            "metrics",
            "orca",
            "scrape",
            "interval",
            "expire_after",
            "slow_start",
            "capacity",
            "subset",
            "picker",
            "zone_affinity",
            "affinity",
            "split",
            "cluster");

    /** Each round may write to the routing DB and push to every client, and each look for outliers takes a client's time. */
    static final Duration SHORTEST_INTERVAL = Duration.ofSeconds(1);

    /** Circuit breakers are what keeps one service from using up a proxy that many share. */
    static final int MAX_CIRCUIT_BREAKER = 10_000;

    private static final String IN_A_FILE = "; an operator can set it in a service file";
    private static final Map<String, String> REASONS = Map.of(
            "service", "the name is always the Service's NAME.NAMESPACE",
            "endpoints", "the endpoints are always the Service's own",
            "kubernetes", "the endpoints are always the Service's own, and evenkeel.io/balance names their port",
            "health_check", "Kubernetes probes pods itself; give them a readinessProbe");

    private final ServiceFileParser files;

    public AnnotationParser(ServiceFileParser files) {
        this.files = files;
    }

    /** Never throws on bad content. {@code place} stands for a file's path in the result. */
    public ServiceFile parse(String place, String service, String text) {
        byte[] content = text.getBytes(UTF_8);
        if (content.length > Limits.SETTINGS_ANNOTATION_BYTES) {
            Problem size =
                    Problem.at(1, "a longer text", "at most " + (Limits.SETTINGS_ANNOTATION_BYTES >> 10) + " KiB");
            return new ServiceFile(place, "", service, null, List.of(size), false);
        }
        Document document = Document.parse(content);
        Fields top = document.root()
                .fields(
                        ServiceFileParser.KEYS,
                        ServiceFileParser.KEYS.stream()
                                .filter(ALLOWED::contains)
                                .toList());
        List<String> refused = ServiceFileParser.KEYS.stream()
                .filter(key -> !ALLOWED.contains(key) && !top.get(key).isAbsent())
                .toList();
        refused.forEach(
                key -> refuse(top.get(key), REASONS.getOrDefault(key, "it reaches beyond this Service" + IN_A_FILE)));
        ServiceConfig config = files.settings(top.without(refused), ServiceConfig.defaults(service));
        checkReach(top, config);
        List<Problem> problems = document.problems();
        return new ServiceFile(
                place,
                ServiceFile.digestOf(content),
                service,
                problems.isEmpty() ? config : null,
                problems,
                document.isBlank());
    }

    private static void checkReach(Fields top, ServiceConfig config) {
        Value cluster = top.get("cluster");
        ClusterSettings settings = config.clients().cluster();
        if (settings.tls().isPresent()) {
            refuse(find(cluster, "tls"), "it names files and keys on clients" + IN_A_FILE);
        }
        checkInterval(top.get("interval"), config.interval());
        checkInterval(
                find(find(cluster, "outlier_detection"), "interval"),
                settings.outlierDetection().interval());
        Value breakers = find(cluster, "circuit_breakers");
        CircuitBreakers given = settings.circuitBreakers();
        Map.of(
                        "max_connections", given.maxConnections(),
                        "max_pending_requests", given.maxPendingRequests(),
                        "max_requests", given.maxRequests(),
                        "max_retries", given.maxRetries())
                .forEach((key, limit) -> child(breakers, key)
                        .filter(value -> limit > MAX_CIRCUIT_BREAKER)
                        .ifPresent(value -> value.reject(
                                "at most " + MAX_CIRCUIT_BREAKER + " in an annotation; a service file allows more")));
    }

    private static void checkInterval(Value value, Duration interval) {
        if (interval.compareTo(SHORTEST_INTERVAL) < 0) {
            value.reject("at least 1s in an annotation; a service file allows less");
        }
    }

    private static void refuse(Value value, String reason) {
        value.reject("no such key in an annotation, since " + reason);
    }

    private static Value find(Value parent, String key) {
        return child(parent, key).orElse(parent);
    }

    private static Optional<Value> child(Value parent, String key) {
        return (parent.isMapping() ? parent.entries().stream() : Stream.<Value.Entry>empty())
                .filter(entry -> entry.key().is(key) && !entry.value().isAbsent())
                .map(Value.Entry::value)
                .findFirst();
    }
}
