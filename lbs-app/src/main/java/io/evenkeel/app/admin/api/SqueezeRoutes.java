package io.evenkeel.app.admin.api;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Sets;
import com.google.common.primitives.Doubles;
import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.api.Address;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import io.evenkeel.control.squeeze.Squeeze;
import io.evenkeel.core.squeeze.SqueezeRequests;
import io.evenkeel.core.status.StatusClient;
import io.evenkeel.core.status.StatusMethod;
import io.evenkeel.db.Condition;
import io.evenkeel.db.ConditionFailedException;
import io.evenkeel.db.Folder;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.Stored;
import io.evenkeel.proto.v1.EndpointQuery;
import io.evenkeel.proto.v1.ServiceQuery;
import io.evenkeel.proto.v1.SqueezeOffer;
import io.evenkeel.proto.v1.SqueezeReport;
import io.evenkeel.proto.v1.SqueezeRequest;
import io.evenkeel.proxy.TableCache;
import io.evenkeel.transport.access.Caller;
import io.evenkeel.transport.access.Right;
import io.evenkeel.transport.http.ApiRequest;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.http.HttpError;
import io.evenkeel.transport.http.Route;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Squeeze tests. An operator's request goes through the store, as a drain does, so no other right can start one. The owner runs
 * the test, and is asked for its progress.
 */
public final class SqueezeRoutes {
    private static final String PATH = "/v1/services/{service}/squeeze";
    private static final Duration START_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration POLL = Duration.ofMillis(50);
    private static final int MAX_ATTEMPTS = 5;

    private final Folder<SqueezeRequest> requests;
    private final TableCache tables;
    private final StatusClient workers;

    public SqueezeRoutes(RoutingDb db, TableCache tables, StatusClient workers) {
        requests = SqueezeRequests.in(db);
        this.tables = tables;
        this.workers = workers;
    }

    public List<Route> all() {
        return List.of(
                Route.get(PATH, Right.READ, request -> ApiResponse.json(200, report(service(request)))),
                Route.post(PATH, Right.OPERATE, 0, this::start),
                Route.put(PATH, Right.OPERATE, this::renew),
                Route.delete(PATH, Right.OPERATE, this::stop));
    }

    private ApiResponse start(ApiRequest request) {
        // A misspelt address would squeeze another endpoint.
        Set<String> unknown = Sets.difference(request.query().keySet(), Set.of("address", "slowdown"));
        if (!unknown.isEmpty()) {
            throw new InvalidValueException(
                    "query", unknown.iterator().next(), "no parameter but address and slowdown");
        }
        String address = request.query("address")
                .map(text -> Address.parse(text).toString())
                .orElse("");
        double slowdown = request.query("slowdown").map(SqueezeRoutes::slowdown).orElse(Squeeze.DEFAULT_SLOWDOWN);
        String service = service(request);

        // Read before the owner is asked, so that of two operators only one can write.
        Optional<Stored<SqueezeRequest>> last = requests.get(service);
        SqueezeOffer offer = ask(
                        service,
                        StatusMethod.SQUEEZE_OFFER,
                        EndpointQuery.newBuilder()
                                .setService(service)
                                .setAddress(address)
                                .build())
                .filter(answer -> !answer.getId().isEmpty())
                .orElseThrow(() -> noOwner(service));
        if (offer.hasRefusal()) {
            throw new HttpError(409, "cannot squeeze " + service + ": " + offer.getRefusal());
        }
        SqueezeRequest asked = SqueezeRequest.newBuilder()
                .setId(offer.getId())
                .setAddress(offer.getAddress())
                .setSlowdown(slowdown)
                .setOperator(
                        request.caller().equals(Caller.UNRESTRICTED)
                                ? "An operator"
                                : request.caller().name())
                .build();
        if (last.filter(stored -> stored.value().getId().equals(offer.getId())).isPresent()
                || !replace(service, last.map(Stored::revision).orElse(0L), asked)) {
            throw new HttpError(409, "someone else is starting a squeeze test of " + service + "; wait for it to end");
        }
        return ApiResponse.json(201, awaitStart(service, asked.getId()));
    }

    private SqueezeReport awaitStart(String service, String id) {
        Stopwatch waited = Stopwatch.createStarted();
        while (waited.elapsed().compareTo(START_TIMEOUT) < 0) {
            Optional<SqueezeReport> started =
                    askForReport(service).filter(report -> report.getId().equals(id));
            if (started.isPresent()) {
                return started.get();
            }
            Uninterruptibles.sleepUninterruptibly(POLL);
        }
        var unused = withdraw(service, Optional.of(id));
        throw new HttpError(
                503,
                "the owner of " + service
                        + " has not started the test, since it or the service has just changed; try again");
    }

    private ApiResponse renew(ApiRequest request) {
        request.allowOnly("id");
        String id = request.query("id")
                .orElseThrow(() -> new InvalidValueException("id", "", "the `id` of the running test"));
        String service = service(request);
        // It may have been stopped meanwhile, and must not come back. The report says so.
        var unused = requests.get(service)
                .filter(stored -> stored.value().getId().equals(id))
                .map(stored -> replace(
                        service,
                        stored.revision(),
                        stored.value().toBuilder()
                                .setRenewals(stored.value().getRenewals() + 1)
                                .build()));
        return ApiResponse.json(200, report(service));
    }

    private ApiResponse stop(ApiRequest request) {
        request.allowOnly("id");
        return ApiResponse.json(200, Map.of("withdrawn", withdraw(service(request), request.query("id"))));
    }

    /** Returns false if there is no such request. */
    private boolean withdraw(String service, Optional<String> id) {
        for (int attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
            Stored<SqueezeRequest> stored = requests.get(service).orElse(null);
            if (stored == null || !id.map(stored.value().getId()::equals).orElse(true)) {
                return false;
            }
            if (replace(service, stored.revision(), null)) {
                return true;
            }
        }
        throw new HttpError(409, "the squeeze test of " + service + " keeps being renewed; try again");
    }

    /** Null deletes. Returns false if the request is no longer at that revision. */
    private boolean replace(String service, long revision, @Nullable SqueezeRequest next) {
        Condition unchanged = Condition.atRevision(revision);
        try {
            var unused = next == null ? requests.delete(service, unchanged) : requests.put(service, next, unchanged);
            return true;
        } catch (ConditionFailedException e) {
            return false;
        }
    }

    private SqueezeReport report(String service) {
        return askForReport(service).orElseThrow(() -> noOwner(service));
    }

    private Optional<SqueezeReport> askForReport(String service) {
        return ask(
                        service,
                        StatusMethod.SQUEEZE,
                        ServiceQuery.newBuilder().setService(service).build())
                .filter(report -> !report.getService().isEmpty());
    }

    private <Q, A> Optional<A> ask(String service, StatusMethod<Q, A> method, Q query) {
        return workers.view()
                .ownerOf(service)
                .flatMap(owner -> workers.ask(owner, method, query).get());
    }

    private String service(ApiRequest request) {
        String service = Names.requireName("service", request.segment("service"));
        ServiceRoutes.requireLoaded(tables);
        if (tables.get(service).isEmpty()) {
            throw ServiceRoutes.unknown(service);
        }
        return service;
    }

    private static double slowdown(String text) {
        Double number = Doubles.tryParse(text);
        if (number == null) {
            throw new InvalidValueException("slowdown", text, "a number, such as 3");
        }
        return Squeeze.checkedSlowdown(number);
    }

    private static HttpError noOwner(String service) {
        return new HttpError(
                503,
                "the owner of " + service
                        + " does not answer, or is of a release without squeeze tests; see `evenkeel status`");
    }
}
