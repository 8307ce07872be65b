package io.evenkeel.app.api;

import io.evenkeel.app.access.Right;
import io.evenkeel.app.http.Response;
import io.evenkeel.app.http.Route;
import io.evenkeel.core.xds.XdsServer;
import java.util.List;
import java.util.Map;

/** {@code GET /v1/clients}: this worker's xDS streams, what each holds, and what it refused. */
public record ClientRoutes(XdsServer xds) {
    public List<Route> all() {
        return List.of(Route.get(
                "/v1/clients", Right.READ, request -> Response.json(200, Map.of("clients", xds.clients()))));
    }
}
