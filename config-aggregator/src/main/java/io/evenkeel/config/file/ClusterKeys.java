package io.evenkeel.config.file;

import io.evenkeel.api.ClusterSettings;
import io.evenkeel.api.ClusterSettings.CircuitBreakers;
import io.evenkeel.api.ClusterSettings.OutlierDetection;
import io.evenkeel.api.ClusterSettings.Retries;
import io.evenkeel.api.ClusterSettings.RetryOn;
import io.evenkeel.api.ClusterSettings.Tls;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import io.evenkeel.api.yaml.Fields;
import io.evenkeel.api.yaml.Value;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Collectors;

/** Reads {@code cluster:}. The ranges keep to what Envoy and gRPC accept, since they refuse a whole cluster otherwise. */
final class ClusterKeys {
    private static final ClusterSettings DEFAULTS = ClusterSettings.DEFAULTS;
    private static final int MAX_COUNT = 1_000_000_000;

    /** Enough for a client's own zone or datacenter, which holds most of its endpoints. */
    private static final int WHOLE_ZONE_PERCENT = 90;

    private ClusterKeys() {}

    /** {@code zoned} says whether clients prefer their own zone or datacenter. */
    static ClusterSettings read(Value value, boolean zoned) {
        Fields fields = value.fields(
                "protocol",
                "connect_timeout",
                "timeout",
                "idle_timeout",
                "tls",
                "retries",
                "circuit_breakers",
                "outlier_detection");
        return new ClusterSettings(
                fields.get("protocol").keyword(ClusterSettings.Protocol.class).orElse(DEFAULTS.protocol()),
                duration(fields.get("connect_timeout")).orElse(DEFAULTS.connectTimeout()),
                duration(fields.get("timeout")),
                duration(fields.get("idle_timeout")),
                fields.get("tls").ifPresent().map(ClusterKeys::tls),
                fields.get("retries").ifPresent().map(ClusterKeys::retries),
                circuitBreakers(fields.get("circuit_breakers")),
                outlierDetection(fields.get("outlier_detection"), zoned));
    }

    private static Tls tls(Value value) {
        Fields fields = value.fields("server_name", "ca_file", "cert_file", "key_file", "grpc_provider");
        Value cert = fields.get("cert_file");
        Value key = fields.get("key_file");
        if (cert.isAbsent() != key.isAbsent()) {
            (cert.isAbsent() ? cert : key).reject("cert_file and key_file together");
        }
        return new Tls(
                fields.get("server_name")
                        .required("the name in the endpoints' certificates")
                        .as(ClusterKeys::serverName)
                        .orElse(""),
                path(fields.get("ca_file").required("the path, on the client, of the CA's certificate"))
                        .orElse(""),
                path(cert),
                path(key),
                fields.get("grpc_provider").as(Names::requireText).orElse(Tls.DEFAULT_GRPC_PROVIDER));
    }

    private static String serverName(String field, String text) {
        if (!Names.isName(text.strip())) {
            throw new InvalidValueException(field, text, "a host name, such as checkout.internal");
        }
        return text.strip();
    }

    private static Optional<String> path(Value value) {
        return value.as(Names::requireText);
    }

    private static Retries retries(Value value) {
        Fields fields = value.fields("attempts", "on");
        List<String> words = Arrays.stream(RetryOn.values()).map(RetryOn::word).toList();
        Set<RetryOn> on = fields.get("on").oneOrMany().stream()
                .flatMap(item -> item.keyword(words).stream())
                .map(RetryOn::of)
                .collect(Collectors.toSet());
        // gRPC makes at most five tries in all.
        return new Retries(
                fields.get("attempts").integer(1, 4).orElse(Retries.DEFAULTS.attempts()),
                on.isEmpty() ? Retries.DEFAULTS.on() : on);
    }

    private static CircuitBreakers circuitBreakers(Value value) {
        Fields fields = value.fields("max_connections", "max_pending_requests", "max_requests", "max_retries");
        CircuitBreakers defaults = DEFAULTS.circuitBreakers();
        return new CircuitBreakers(
                count(fields.get("max_connections")).orElse(defaults.maxConnections()),
                count(fields.get("max_pending_requests")).orElse(defaults.maxPendingRequests()),
                count(fields.get("max_requests")).orElse(defaults.maxRequests()),
                count(fields.get("max_retries")).orElse(defaults.maxRetries()));
    }

    private static OutlierDetection outlierDetection(Value value, boolean zoned) {
        Fields fields = value.fields(
                "enabled",
                "interval",
                "ejection_time",
                "max_ejection_percent",
                "max_zone_ejection_percent",
                "consecutive_failures",
                "failure_percent");
        OutlierDetection defaults = DEFAULTS.outlierDetection();
        Optional<Integer> limit = wholePercentage(fields.get("max_ejection_percent"));
        return new OutlierDetection(
                fields.get("enabled").bool().orElse(defaults.enabled()),
                duration(fields.get("interval")).orElse(defaults.interval()),
                duration(fields.get("ejection_time")).orElse(defaults.ejectionTime()),
                limit.orElse(defaults.maxEjectionPercent()),
                wholePercentage(fields.get("max_zone_ejection_percent"))
                        .map(OptionalInt::of)
                        .orElse(zoned && limit.isEmpty() ? OptionalInt.of(WHOLE_ZONE_PERCENT) : OptionalInt.empty()),
                count(fields.get("consecutive_failures")).orElse(defaults.consecutiveFailures()),
                wholePercentage(fields.get("failure_percent")).orElse(defaults.failurePercent()));
    }

    private static Optional<Duration> duration(Value value) {
        return value.duration(Duration.ofMillis(1), Duration.ofDays(1));
    }

    private static Optional<Integer> count(Value value) {
        return value.integer(1, MAX_COUNT);
    }

    private static Optional<Integer> wholePercentage(Value value) {
        Optional<Double> percentage = value.percentage();
        if (percentage
                .filter(number -> number < 1 || number != Math.rint(number))
                .isPresent()) {
            value.reject("a whole percentage from 1 to 100");
        }
        return percentage.map(Double::intValue);
    }
}
