package io.evenkeel.db.config;

import static io.evenkeel.db.config.ConfigJson.constant;
import static io.evenkeel.db.config.ConfigJson.duration;
import static io.evenkeel.db.config.ConfigJson.word;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.evenkeel.api.ClusterSettings;
import io.evenkeel.api.ClusterSettings.CircuitBreakers;
import io.evenkeel.api.ClusterSettings.OutlierDetection;
import io.evenkeel.api.ClusterSettings.Retries;
import io.evenkeel.api.ClusterSettings.RetryOn;
import io.evenkeel.api.ClusterSettings.Tls;
import io.evenkeel.api.Durations;
import java.util.stream.Collectors;

/** The {@code cluster} key of {@link ConfigJson}, under the same rules. */
final class ClusterJson {
    private ClusterJson() {}

    static void write(ClusterSettings cluster, ObjectNode json) {
        json.put("protocol", word(cluster.protocol()))
                .put("connect_timeout", Durations.format(cluster.connectTimeout()));
        cluster.timeout().ifPresent(timeout -> json.put("timeout", Durations.format(timeout)));
        cluster.idleTimeout().ifPresent(timeout -> json.put("idle_timeout", Durations.format(timeout)));
        cluster.tls().ifPresent(tls -> {
            ObjectNode files =
                    json.putObject("tls").put("server_name", tls.serverName()).put("ca_file", tls.caFile());
            tls.certFile().ifPresent(file -> files.put("cert_file", file));
            tls.keyFile().ifPresent(file -> files.put("key_file", file));
            files.put("grpc_provider", tls.grpcProvider());
        });
        cluster.retries()
                .ifPresent(retries -> retries.on().stream()
                        .sorted()
                        .map(RetryOn::word)
                        .forEach(json.putObject("retries")
                                .put("attempts", retries.attempts())
                                .putArray("on")::add));
        CircuitBreakers breakers = cluster.circuitBreakers();
        json.putObject("circuit_breakers")
                .put("max_connections", breakers.maxConnections())
                .put("max_pending_requests", breakers.maxPendingRequests())
                .put("max_requests", breakers.maxRequests())
                .put("max_retries", breakers.maxRetries());
        OutlierDetection outliers = cluster.outlierDetection();
        json.putObject("outlier_detection")
                .put("enabled", outliers.enabled())
                .put("interval", Durations.format(outliers.interval()))
                .put("ejection_time", Durations.format(outliers.ejectionTime()))
                .put("max_ejection_percent", outliers.maxEjectionPercent())
                .put("consecutive_failures", outliers.consecutiveFailures())
                .put("failure_percent", outliers.failurePercent());
    }

    static ClusterSettings read(JsonNode json) {
        JsonNode breakers = json.required("circuit_breakers");
        JsonNode outliers = json.required("outlier_detection");
        return new ClusterSettings(
                constant(ClusterSettings.Protocol.class, json.required("protocol")),
                duration(json.required("connect_timeout")),
                json.optional("timeout").map(ConfigJson::duration),
                json.optional("idle_timeout").map(ConfigJson::duration),
                json.optional("tls").map(ClusterJson::tls),
                json.optional("retries").map(ClusterJson::retries),
                new CircuitBreakers(
                        breakers.required("max_connections").asInt(),
                        breakers.required("max_pending_requests").asInt(),
                        breakers.required("max_requests").asInt(),
                        breakers.required("max_retries").asInt()),
                new OutlierDetection(
                        outliers.required("enabled").asBoolean(),
                        duration(outliers.required("interval")),
                        duration(outliers.required("ejection_time")),
                        outliers.required("max_ejection_percent").asInt(),
                        outliers.required("consecutive_failures").asInt(),
                        outliers.required("failure_percent").asInt()));
    }

    private static Tls tls(JsonNode json) {
        return new Tls(
                json.required("server_name").asText(),
                json.required("ca_file").asText(),
                json.optional("cert_file").map(JsonNode::asText),
                json.optional("key_file").map(JsonNode::asText),
                json.required("grpc_provider").asText());
    }

    private static Retries retries(JsonNode json) {
        return new Retries(
                json.required("attempts").asInt(),
                json.required("on")
                        .valueStream()
                        .map(word -> RetryOn.of(word.asText()))
                        .collect(Collectors.toSet()));
    }
}
