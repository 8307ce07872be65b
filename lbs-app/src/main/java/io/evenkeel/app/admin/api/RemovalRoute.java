package io.evenkeel.app.admin.api;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.api.Names;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.db.Condition;
import io.evenkeel.db.Folder;
import io.evenkeel.db.RemovalRequests;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.Stored;
import io.evenkeel.db.config.StoredService;
import io.evenkeel.db.config.StoredSettings;
import io.evenkeel.proxy.TableCache;
import io.evenkeel.transport.access.Right;
import io.evenkeel.transport.http.ApiRequest;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.http.HttpError;
import io.evenkeel.transport.http.Route;
import java.time.Duration;
import java.util.Map;

/** Removes a service for an operator. Only the owner writes a table, so this leaves it a request, and waits. */
public final class RemovalRoute {

    private static final Duration POLL = Duration.ofMillis(25);

    private final Folder<RoutingTable> tables;
    private final TableCache watched;
    private final Folder<StoredService> settings;
    private final Folder<Long> requests;

    public RemovalRoute(RoutingDb db, TableCache watched) {
        this.watched = watched;
        tables = db.tables();
        settings = new StoredSettings(db).services();
        requests = RemovalRequests.in(db);
    }

    public Route route() {
        return Route.delete("/v1/services/{service}", Right.OPERATE, this::remove);
    }

    private ApiResponse remove(ApiRequest request) {
        String service = Names.requireName("service", request.segment("service"));
        boolean force = request.flag("force");
        Stored<RoutingTable> table = tables.get(service).orElseThrow(() -> ServiceRoutes.unknown(service));
        requireUnlisted(table.value());
        if (!force && isLive(table.value())) {
            throw new HttpError(
                    409,
                    service
                            + " has endpoints that are not silent, and its clients would lose them; add ?force if you mean it");
        }
        Stopwatch waited = Stopwatch.createStarted();
        long asked = requests.put(service, force ? RemovalRequests.FORCED : table.revision(), Condition.NONE);
        while (true) {
            boolean pending = requests.get(service).isPresent();
            // Checked after the read, since a request that is gone by now may have been swept.
            if (waited.elapsed().compareTo(RemovalRequests.PATIENCE) >= 0) {
                var unused = RemovalRequests.withdraw(requests, service, asked);
                throw new HttpError(
                        503,
                        "the owner of " + service
                                + " has not removed it in time; see `evenkeel status`, and try again");
            }
            if (!pending) {
                return ApiResponse.json(200, Map.of("removed", service));
            }
            if (!force && hasChanged(table) && RemovalRequests.withdraw(requests, service, asked)) {
                throw new HttpError(409, service + " has just changed; look at it, and try again");
            }
            Uninterruptibles.sleepUninterruptibly(POLL);
        }
    }

    /** The list would bring it back at once, and clients would have had nothing in between. */
    private void requireUnlisted(RoutingTable table) {
        String service = table.service();
        if (table.optedIn()) {
            throw new HttpError(409, service + " comes from a Kubernetes Service; remove that Service's annotation");
        }
        if (settings.get(service)
                .flatMap(stored -> stored.value().config())
                .filter(ServiceConfig::hasList)
                .isPresent()) {
            throw new HttpError(
                    409,
                    "the file of " + service
                            + " says what its endpoints are; delete it, and run `evenkeel config purge " + service
                            + "`");
        }
    }

    private static boolean isLive(RoutingTable table) {
        return table.endpoints().stream().anyMatch(endpoint -> switch (endpoint.state()) {
            case ACTIVE, WARMING -> true;
            case SILENT, DRAINING -> false;
        });
    }

    private boolean hasChanged(Stored<RoutingTable> seen) {
        return watched.get(seen.value().service())
                .filter(now -> now.revision() > seen.revision())
                .isPresent();
    }
}
