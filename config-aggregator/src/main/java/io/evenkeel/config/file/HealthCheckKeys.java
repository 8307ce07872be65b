package io.evenkeel.config.file;

import static io.evenkeel.api.HealthCheckSettings.DEFAULTS;

import io.evenkeel.api.HealthCheckSettings;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import io.evenkeel.api.yaml.Fields;
import io.evenkeel.api.yaml.Value;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads {@code health_check:}, which is a mapping, or just the kind of probe. */
final class HealthCheckKeys {
    private static final Duration SHORTEST = Duration.ofMillis(10);
    private static final List<String> KINDS = List.of("http", "grpc", "tcp");

    private HealthCheckKeys() {}

    static Optional<HealthCheckSettings> read(Fields top) {
        Value value = top.get("health_check");
        Optional<HealthCheckSettings> check = value.isMapping() ? mapping(value) : word(value);
        if (check.isPresent() && top.get("endpoints").isAbsent()) {
            value.reject(
                    top.get("kubernetes").isAbsent()
                            ? "endpoints beside it, to say which servers to probe"
                            : "none beside kubernetes, which probes pods itself; give them a readinessProbe");
        }
        return check;
    }

    private static Optional<HealthCheckSettings> word(Value value) {
        if (Stream.of("false", "no", "off").anyMatch(value::is)) {
            return Optional.empty();
        }
        if (!value.isAbsent() && KINDS.stream().noneMatch(value::is)) {
            value.reject("http, grpc, tcp, or keys, such as {http: /healthz, port: 8081}");
            return Optional.empty();
        }
        return value.keyword(KINDS)
                .map(kind -> new HealthCheckSettings(
                        kind.equals("http") ? Optional.of("/") : Optional.empty(),
                        kind.equals("grpc") ? Optional.of("") : Optional.empty(),
                        DEFAULTS.port(),
                        DEFAULTS.tls(),
                        DEFAULTS.interval(),
                        DEFAULTS.timeout()));
    }

    private static Optional<HealthCheckSettings> mapping(Value value) {
        Fields fields = value.fields("http", "grpc", "tcp", "port", "tls", "interval", "timeout");
        HealthCheckSettings check = new HealthCheckSettings(
                fields.get("http").as(RequestPaths::require).or(() -> ifNamed(value, "http", "/")),
                fields.get("grpc").as(HealthCheckKeys::grpcService).or(() -> ifNamed(value, "grpc", "")),
                fields.get("port").integer(1, 65_535),
                fields.get("tls").bool(),
                fields.get("interval").duration(SHORTEST, Duration.ofHours(1)).orElse(DEFAULTS.interval()),
                fields.get("timeout").duration(SHORTEST, Duration.ofMinutes(5)).orElse(DEFAULTS.timeout()));
        boolean tcp = fields.get("tcp").bool().orElse(check.isTcp());
        if ((check.http().isPresent() && check.grpc().isPresent()) || (tcp && !check.isTcp())) {
            value.reject("several kinds of probe", "one of http, grpc and tcp");
        }
        return check.isTcp() && !tcp ? Optional.empty() : Optional.of(check);
    }

    /** Taken for a name, a switch or a port would fail every probe. */
    private static String grpcService(String field, String text) {
        if (text.strip().matches("(?i)true|false|[-+.0-9]+")) {
            throw new InvalidValueException(
                    field, text, "a gRPC service's name, or \"\" for the whole server; the port has a key of its own");
        }
        return Names.requireText(field, text.strip());
    }

    /** A key that is left empty still chooses the kind of probe: gRPC's name for the whole server is the empty one. */
    private static Optional<String> ifNamed(Value mapping, String key, String fallback) {
        return mapping.entries().stream().anyMatch(entry -> entry.key().is(key))
                ? Optional.of(fallback)
                : Optional.empty();
    }
}
