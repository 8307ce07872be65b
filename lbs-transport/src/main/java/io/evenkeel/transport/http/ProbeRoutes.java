package io.evenkeel.transport.http;

import io.evenkeel.api.memory.MemoryCosts;
import io.evenkeel.api.memory.Reservation;
import io.evenkeel.transport.access.Right;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Liveness, readiness and metrics.
 *
 * @param unreadyReason why the process is not ready, if it is not; must not block
 */
public record ProbeRoutes(Supplier<Optional<String>> unreadyReason, PrometheusMeterRegistry meters) {
    public List<Route> all() {
        return List.of(
                Route.open("/healthz", request -> ApiResponse.text(200, "ok\n")),
                Route.open(
                        "/readyz",
                        request -> unreadyReason
                                .get()
                                .map(reason -> ApiResponse.error(503, "not ready: " + reason))
                                .orElse(ApiResponse.text(200, "ready\n"))),
                Route.get("/metrics", Right.READ, request -> scrape()));
    }

    private ApiResponse scrape() {
        Reservation.current().grow(meters.getMeters().size() * MemoryCosts.LISTED_ROW);
        return ApiResponse.listing("text/plain; version=0.0.4; charset=utf-8", meters::scrape);
    }
}
