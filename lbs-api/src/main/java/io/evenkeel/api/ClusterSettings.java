package io.evenkeel.api;

import com.google.common.collect.Sets;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/**
 * How clients that take their cluster from us connect to a service's endpoints.
 *
 * @param timeout for a whole request; empty for none
 * @param idleTimeout for a connection; empty for the client's own default
 * @param tls empty for plaintext
 */
public record ClusterSettings(
        Protocol protocol,
        Duration connectTimeout,
        Optional<Duration> timeout,
        Optional<Duration> idleTimeout,
        Optional<Tls> tls,
        Optional<Retries> retries,
        CircuitBreakers circuitBreakers,
        OutlierDetection outlierDetection) {

    /** Of a request or a response that passes through Envoy: as much as the most generous of the usual servers takes. */
    public static final int MAX_HEADER_KIB = 1024;

    public static final int MAX_HEADERS = 2000;

    /** Where in its cluster's metadata Envoy's listener finds the timeout, in milliseconds. */
    public static final String METADATA = "evenkeel";

    public static final String TIMEOUT_METADATA = "timeout_ms";

    /** There too, only if the service has retries of its own: how many. */
    public static final String RETRIES_METADATA = "retries";

    /** In the configuration of the client library's pickers. */
    public static final String MAX_REQUESTS_KEY = "maxRequests";

    public static final ClusterSettings DEFAULTS = new ClusterSettings(
            Protocol.AUTO,
            Duration.ofSeconds(2),
            Optional.empty(),
            Optional.empty(),
            Optional.empty(),
            Optional.empty(),
            // Envoy's own limit of 3 retries at once would fail the calls in flight to a crashed endpoint.
            new CircuitBreakers(1024, 1024, 1024, 256),
            // Overload makes endpoints fail too, and with half of them out the rest already have twice the load.
            new OutlierDetection(true, Duration.ofSeconds(5), Duration.ofSeconds(10), 50, OptionalInt.empty(), 3, 85));

    public enum Protocol {
        AUTO,
        HTTP1,
        HTTP2
    }

    /**
     * The files are paths on the client. {@code certFile} and {@code keyFile} are present together.
     *
     * @param grpcProvider the certificate provider in a gRPC client's bootstrap, which stands in for the files there
     */
    public record Tls(
            String serverName,
            String caFile,
            Optional<String> certFile,
            Optional<String> keyFile,
            String grpcProvider) {
        public static final String DEFAULT_GRPC_PROVIDER = "default";
    }

    /** {@code attempts} counts the tries after the first. */
    public record Retries(int attempts, Set<RetryOn> on) {
        public static final Retries DEFAULTS = new Retries(1, Set.of(RetryOn.UNAVAILABLE, RetryOn.CONNECT_FAILURE));

        public Retries {
            // In order, so that equal settings are stored as the same text.
            on = Sets.immutableEnumSet(on);
        }
    }

    /** A failure that is worth another try: five gRPC statuses, then four of Envoy's own conditions. */
    public enum RetryOn {
        UNAVAILABLE,
        CANCELLED,
        DEADLINE_EXCEEDED,
        INTERNAL,
        RESOURCE_EXHAUSTED,
        CONNECT_FAILURE,
        RESET,
        GATEWAY_ERROR,
        ANY_5XX;

        /** As a service file spells it. */
        public String word() {
            return this == ANY_5XX ? "5xx" : name().toLowerCase(Locale.ROOT);
        }

        public static RetryOn of(String word) {
            return Arrays.stream(values())
                    .filter(condition -> condition.word().equals(word))
                    .findFirst()
                    .orElseThrow(() -> new InvalidValueException("on", word, "a known condition"));
        }
    }

    /** Limits for each client, over all endpoints. */
    public record CircuitBreakers(int maxConnections, int maxPendingRequests, int maxRequests, int maxRetries) {}

    /**
     * When a client stops using a failing endpoint by itself, without waiting for us.
     *
     * @param maxZoneEjectionPercent Envoy's limit under zone affinity or datacenters; empty if {@code maxEjectionPercent} is
     */
    public record OutlierDetection(
            boolean enabled,
            Duration interval,
            Duration ejectionTime,
            int maxEjectionPercent,
            OptionalInt maxZoneEjectionPercent,
            int consecutiveFailures,
            int failurePercent) {}
}
