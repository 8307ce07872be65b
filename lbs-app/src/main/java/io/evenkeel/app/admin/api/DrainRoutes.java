package io.evenkeel.app.admin.api;

import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Limits;
import io.evenkeel.api.Names;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.db.Condition;
import io.evenkeel.db.ConditionFailedException;
import io.evenkeel.db.Drains;
import io.evenkeel.db.Folder;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.Stored;
import io.evenkeel.transport.access.Right;
import io.evenkeel.transport.http.ApiRequest;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.http.HttpError;
import io.evenkeel.transport.http.Route;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Operators' drains. They are stored apart from the table, which only the owner writes, and the owner follows them. */
public final class DrainRoutes {
    static final String PATH = "/v1/services/{service}/drains/{address}";
    private static final int MAX_ATTEMPTS = 50;

    private final Folder<RoutingTable> tables;
    private final Folder<Set<Address>> drains;

    /** {@code changed} is false if it was so already. */
    private record Outcome(String service, String address, boolean drained, boolean changed) {}

    public DrainRoutes(RoutingDb db) {
        tables = db.tables();
        drains = Drains.in(db);
    }

    public List<Route> all() {
        return List.of(Route.put(PATH, Right.OPERATE, this::drain), Route.delete(PATH, Right.OPERATE, this::undrain));
    }

    private ApiResponse drain(ApiRequest request) {
        String service = Names.requireName("service", request.segment("service"));
        Address address = Address.parse(request.segment("address"));
        boolean force = request.flag("force");
        boolean changed = update(service, drained -> {
            if (!drained.add(address)) {
                return false;
            }
            List<Endpoint> endpoints = endpointsAround(service, address);
            if (!force && isLast(address, endpoints, drained)) {
                throw new HttpError(
                        409,
                        address + " is the last endpoint of " + service
                                + " in rotation here, and its clients would have none; add --force (?force) if you mean it");
            }
            if (drained.size() > Limits.ENDPOINTS_PER_SERVICE) {
                throw new HttpError(
                        409,
                        service + " has its limit of " + Limits.ENDPOINTS_PER_SERVICE
                                + " drains; undrain those that are gone");
            }
            return true;
        });
        return ApiResponse.json(200, new Outcome(service, address.toString(), true, changed));
    }

    private ApiResponse undrain(ApiRequest request) {
        String service = Names.requireName("service", request.segment("service"));
        Address address = Address.parse(request.segment("address"));
        boolean changed = update(service, drained -> drained.remove(address));
        if (!changed) {
            endpointsAround(service, address);
        }
        return ApiResponse.json(200, new Outcome(service, address.toString(), false, changed));
    }

    /** Compare and set, so that two operators cannot each drain one of the last two endpoints. */
    private boolean update(String service, Predicate<Set<Address>> change) {
        for (int attempt = 1; ; attempt++) {
            Optional<Stored<Set<Address>>> current = drains.get(service);
            Set<Address> next = new HashSet<>(current.map(Stored::value).orElseGet(() -> inTable(service)));
            if (!change.test(next)) {
                return false;
            }
            Condition unchanged =
                    Condition.atRevision(current.map(Stored::revision).orElse(0L));
            try {
                drains.put(service, next, unchanged);
                return true;
            } catch (ConditionFailedException e) {
                if (attempt == MAX_ATTEMPTS) {
                    throw new HttpError(409, "the drains of " + service + " keep changing; try again");
                }
            }
        }
    }

    /** After a wipe, the table may be back before the drains are. */
    private Set<Address> inTable(String service) {
        return tables.get(service).map(table -> table.value().drained()).orElse(Set.of());
    }

    /** A mistyped address must not pass for a drained endpoint. */
    private List<Endpoint> endpointsAround(String service, Address address) {
        List<Endpoint> endpoints = tables.get(service)
                .orElseThrow(() -> ServiceRoutes.unknown(service))
                .value()
                .endpoints();
        if (endpoints.stream().noneMatch(endpoint -> endpoint.address().equals(address))) {
            throw new HttpError(
                    404, service + " has no endpoint " + address + "; /v1/services/" + service + " lists them");
        }
        return endpoints;
    }

    /** A silent endpoint may well be dead, so it is not counted on to take the traffic. */
    private static boolean isLast(Address address, List<Endpoint> endpoints, Set<Address> drained) {
        List<Endpoint> serving =
                endpoints.stream().filter(endpoint -> endpoint.weight() > 0).toList();
        Optional<Endpoint> self = serving.stream()
                .filter(endpoint -> endpoint.address().equals(address))
                .findAny();
        return self.isPresent()
                && serving.stream()
                        .filter(endpoint -> !drained.contains(endpoint.address()))
                        .noneMatch(endpoint -> endpoint.state() != Endpoint.State.SILENT
                                || self.get().state() == Endpoint.State.SILENT);
    }
}
