package io.evenkeel.api;

import java.time.Duration;
import java.util.Optional;

/**
 * How to probe each listed endpoint. With neither {@code http} nor {@code grpc}, a probe only opens a TCP connection.
 *
 * @param http the path to get
 * @param grpc the name to ask gRPC's health service about; the empty name stands for the whole server
 * @param port empty for the endpoint's own
 * @param tls empty to do as clients do on the endpoint's own port, and to use plaintext on another
 */
public record HealthCheckSettings(
        Optional<String> http,
        Optional<String> grpc,
        Optional<Integer> port,
        Optional<Boolean> tls,
        Duration interval,
        Duration timeout) {

    public static final HealthCheckSettings DEFAULTS = new HealthCheckSettings(
            Optional.empty(),
            Optional.empty(),
            Optional.empty(),
            Optional.empty(),
            Duration.ofSeconds(5),
            Duration.ofSeconds(2));

    public boolean isTcp() {
        return http.isEmpty() && grpc.isEmpty();
    }
}
