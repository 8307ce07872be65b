package io.evenkeel.transport.http;

import com.google.protobuf.ByteString;
import io.evenkeel.transport.access.Right;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Liveness, readiness and metrics.
 *
 * @param obstacle why the process is not ready, if it is not; must not block
 */
public record ProbeRoutes(Supplier<Optional<String>> obstacle, PrometheusMeterRegistry meters) {
    public List<Route> all() {
        return List.of(
                Route.open("/healthz", request -> ApiResponse.text(200, "ok\n")),
                Route.open(
                        "/readyz",
                        request -> obstacle.get()
                                .map(reason -> ApiResponse.error(503, "not ready: " + reason))
                                .orElse(ApiResponse.text(200, "ready\n"))),
                Route.get(
                        "/metrics",
                        Right.READ,
                        request -> ApiResponse.of(
                                200,
                                "text/plain; version=0.0.4; charset=utf-8",
                                ByteString.copyFromUtf8(meters.scrape()))));
    }
}
