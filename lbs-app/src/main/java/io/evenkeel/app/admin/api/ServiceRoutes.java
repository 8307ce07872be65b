package io.evenkeel.app.admin.api;

import io.evenkeel.api.Names;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.core.status.StatusClient;
import io.evenkeel.core.status.StatusMethod;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.Stored;
import io.evenkeel.proto.v1.ServiceLoads;
import io.evenkeel.proto.v1.ServiceQuery;
import io.evenkeel.proxy.TableCache;
import io.evenkeel.transport.access.Right;
import io.evenkeel.transport.http.ApiRequest;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.http.HttpError;
import io.evenkeel.transport.http.Route;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;

/**
 * {@code /v1/services}. Tables come from this process's watch, so they can be read while the store is down.
 *
 * @param listings a few threads: listing a large fleet keeps a core busy, and many at once would starve the rounds
 */
public record ServiceRoutes(TableCache cache, StatusClient workers, Executor listings) {
    public List<Route> all() {
        return List.of(
                Route.get("/v1/services", Right.READ, request -> list()).on(listings),
                Route.get(
                        "/v1/services/{service}", Right.READ, request -> ApiResponse.listing(describe(find(request)))));
    }

    private ApiResponse list() {
        requireLoaded(cache);
        return ApiResponse.listing("application/json", new TableListing(cache.all(), workers));
    }

    private Stored<RoutingTable> find(ApiRequest request) {
        String service = Names.requireName("service", request.segment("service"));
        requireLoaded(cache);
        return cache.get(service).orElseThrow(() -> unknown(service));
    }

    static HttpError unknown(String service) {
        return new HttpError(
                404, "there is no service " + service + "; one exists once an endpoint reports, or its file lists one");
    }

    private TableJson describe(Stored<RoutingTable> table) {
        ServiceQuery query =
                ServiceQuery.newBuilder().setService(table.value().service()).build();
        Optional<GroupMember> owner = workers.view().ownerOf(query.getService());
        return TableJson.of(
                table,
                owner.map(GroupMember::name).orElse(null),
                owner.flatMap(worker ->
                                workers.ask(worker, StatusMethod.LOADS, query).get())
                        .orElse(ServiceLoads.getDefaultInstance()));
    }

    static void requireLoaded(TableCache cache) {
        if (!cache.isLoaded()) {
            throw new HttpError(503, "this process has not read the routing DB yet; /readyz says why");
        }
    }
}
