package io.evenkeel.core.xds;

import com.google.protobuf.ListValue;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import io.evenkeel.api.AffinitySettings;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.ClusterSettings;
import io.evenkeel.api.ClusterSettings.RetryOn;
import io.evenkeel.api.LibraryNames;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Builds the gRPC service config that the client library hands to its channel. Doing it here keeps the library small,
 * and lets a new setting reach clients without a new library.
 */
final class ServiceConfigs {
    private static final Set<RetryOn> GRPC_STATUSES = EnumSet.range(RetryOn.UNAVAILABLE, RetryOn.RESOURCE_EXHAUSTED);

    private ServiceConfigs() {}

    static Struct of(ClientSettings settings, Set<String> announced) {
        // Its p2c would take traffic from a slower side, or from a datacenter that is further away.
        ClientSettings.Picker wanted = settings.hasPools() ? ClientSettings.Picker.WEIGHTED : settings.picker();
        Map<String, Object> picker = announced.contains(LibraryNames.AFFINITY)
                        && Hashing.of(settings, ClientNode.ClientKind.LIBRARY).isPresent()
                ? byKey(settings)
                : Map.of(select(wanted, announced), limit(settings.cluster()));
        // A channel takes the first policy that it has.
        List<Object> policies = new ArrayList<>();
        if (settings.cluster().outlierDetection().enabled()) {
            policies.add(ejecting(picker, settings.cluster().outlierDetection()));
        }
        policies.add(picker);
        return value(Map.of("loadBalancingConfig", policies, "methodConfig", List.of(everyMethod(settings.cluster()))))
                .getStructValue();
    }

    private static Map<String, Object> byKey(ClientSettings settings) {
        AffinitySettings affinity = settings.affinity().orElseThrow();
        Map<String, Object> config = new HashMap<>(limit(settings.cluster()));
        config.put(LibraryNames.AFFINITY_KEY, affinity.key().name());
        config.put(LibraryNames.AFFINITY_NAME, affinity.name());
        config.put(LibraryNames.AFFINITY_HASH, affinity.hash().name());
        config.put(LibraryNames.AFFINITY_SPILLING, affinity.spilling());
        return Map.of(LibraryNames.AFFINITY, config);
    }

    /** The picker that the file asks for, or else the nearest that the client has. */
    private static String select(ClientSettings.Picker wanted, Set<String> announced) {
        return Stream.of(
                        wanted == ClientSettings.Picker.P2C ? LibraryNames.P2C : LibraryNames.WEIGHTED_ROUND_ROBIN,
                        LibraryNames.WEIGHTED_ROUND_ROBIN,
                        LibraryNames.P2C)
                .filter(announced::contains)
                .findFirst()
                .orElse("round_robin");
    }

    /** Counting calls makes each dearer, so the library does that only for a file that chooses a limit. */
    private static Map<String, Object> limit(ClusterSettings settings) {
        int limit = settings.circuitBreakers().maxRequests();
        return limit == ClusterSettings.DEFAULTS.circuitBreakers().maxRequests()
                ? Map.of()
                : Map.of(ClusterSettings.MAX_REQUESTS_KEY, limit);
    }

    private static Map<String, Object> ejecting(Map<String, Object> picker, ClusterSettings.OutlierDetection settings) {
        return Map.of(
                "outlier_detection_experimental",
                Map.of(
                        "interval", seconds(settings.interval()),
                        "baseEjectionTime", seconds(settings.ejectionTime()),
                        "maxEjectionTime", seconds(settings.ejectionTime().multipliedBy(Ejections.MAX_EJECTION_FACTOR)),
                        "maxEjectionPercentage", settings.maxEjectionPercent(),
                        "failurePercentageEjection",
                                Map.of(
                                        "threshold", settings.failurePercent(),
                                        "minimumHosts", Ejections.GRPC_MINIMUM_HOSTS,
                                        "requestVolume", settings.consecutiveFailures()),
                        "childPolicy", List.of(picker)));
    }

    private static Map<String, Object> everyMethod(ClusterSettings settings) {
        Map<String, Object> method = new HashMap<>(Map.of("name", List.of(Map.of())));
        settings.timeout().ifPresent(timeout -> method.put("timeout", seconds(timeout)));
        settings.retries().ifPresent(retries -> {
            List<String> statuses = GRPC_STATUSES.stream()
                    .filter(retries.on()::contains)
                    .map(RetryOn::name)
                    .toList();
            if (!statuses.isEmpty()) {
                // The pauses are those that xDS has by default.
                method.put(
                        "retryPolicy",
                        Map.of(
                                "maxAttempts",
                                retries.attempts() + 1,
                                "initialBackoff",
                                "0.025s",
                                "maxBackoff",
                                "0.25s",
                                "backoffMultiplier",
                                2,
                                "retryableStatusCodes",
                                statuses));
            }
        });
        return method;
    }

    private static String seconds(Duration duration) {
        return BigDecimal.valueOf(duration.toNanos(), 9).stripTrailingZeros().toPlainString() + "s";
    }

    private static Value value(Object json) {
        Value.Builder value = Value.newBuilder();
        if (json instanceof Map<?, ?> object) {
            // In order, so that every worker makes the same bytes.
            Struct.Builder struct = value.getStructValueBuilder();
            new TreeMap<>(object).forEach((key, field) -> struct.putFields((String) key, value(field)));
        } else if (json instanceof List<?> items) {
            ListValue.Builder list = value.getListValueBuilder();
            items.forEach(item -> list.addValues(value(item)));
        } else if (json instanceof Boolean flag) {
            value.setBoolValue(flag);
        } else if (json instanceof Number number) {
            value.setNumberValue(number.doubleValue());
        } else {
            value.setStringValue((String) json);
        }
        return value.build();
    }
}
