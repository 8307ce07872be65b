package io.evenkeel.app.admin.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.evenkeel.api.Address;
import io.evenkeel.api.Names;
import io.evenkeel.api.memory.MemoryBudget;
import io.evenkeel.api.memory.MemoryBudgets;
import io.evenkeel.api.memory.MemoryCosts;
import io.evenkeel.api.memory.Reservation;
import io.evenkeel.core.status.StatusClient;
import io.evenkeel.core.status.StatusMethod;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.GroupView;
import io.evenkeel.db.config.StoredService;
import io.evenkeel.proto.v1.EndpointExplanation;
import io.evenkeel.proto.v1.EndpointQuery;
import io.evenkeel.proto.v1.ExplainAnswer;
import io.evenkeel.proto.v1.Overview;
import io.evenkeel.proto.v1.OverviewQuery;
import io.evenkeel.proto.v1.ServiceDetail;
import io.evenkeel.proto.v1.ServiceQuery;
import io.evenkeel.proxy.TableCache;
import io.evenkeel.transport.access.Right;
import io.evenkeel.transport.http.ApiRequest;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.http.HttpError;
import io.evenkeel.transport.http.Route;
import java.time.Clock;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What is happening, and why, for the dashboard and the commands. Nothing here waits for the store, and a worker that
 * does not answer costs only its own figures: these routes matter most when something is down.
 *
 * @param storeProblem why the routing DB cannot be read, if it cannot
 * @param storeTroubles what else is wrong with it, in whole sentences
 */
public record StatusRoutes(
        String datacenter,
        TableCache tables,
        ConfigView config,
        StatusClient workers,
        Supplier<Optional<String>> storeProblem,
        Supplier<List<String>> storeTroubles,
        MemoryBudgets memory,
        Clock clock) {

    private record OverviewJson(
            String datacenter, List<String> troubles, List<WorkerJson> workers, List<SummaryJson> services) {}

    /** {@code services} counts those that are its to own. The last two are null if it did not answer. */
    @JsonInclude(Include.NON_NULL)
    private record WorkerJson(
            String name,
            String address,
            boolean reachable,
            long services,
            @Nullable Integer streams,
            @Nullable Integer refusing) {}

    private record ServiceJson(
            String datacenter,
            List<String> datacenterTroubles,
            @JsonUnwrapped DetailJson detail) {}

    private record ExplanationJson(
            String service, String owner, @JsonUnwrapped EndpointExplanation explanation) {}

    public List<Route> all() {
        return List.of(
                Route.get("/v1/status", Right.READ, request -> ApiResponse.listing(overview())),
                Route.get("/v1/status/{service}", Right.READ, request -> ApiResponse.listing(detail(request))),
                Route.get(
                        "/v1/status/{service}/{address}", Right.READ, request -> ApiResponse.json(200, why(request))));
    }

    private OverviewJson overview() {
        ServiceRoutes.requireLoaded(tables);
        Optional<Map<String, StoredService>> stored = config.services();
        Map<String, StoredService> settings = stored.orElse(Map.of());
        GroupView view = workers.view();
        Map<GroupMember, Overview> answers =
                workers.askAll(view.members(), StatusMethod.OVERVIEW, OverviewQuery.getDefaultInstance());
        Set<String> names = new HashSet<>(settings.keySet());
        tables.all().forEach(table -> names.add(table.value().service()));
        Reservation.current().grow(names.size() * MemoryCosts.LISTED_ROW);
        List<SummaryJson> services = new ArrayList<>();
        for (String name : names) {
            GroupMember owner = view.ownerOf(name).orElse(null);
            Overview answer = answers.get(owner);
            services.add(SummaryJson.of(new ServiceView(
                    settings.getOrDefault(name, StoredService.none(name)),
                    tables.get(name).orElse(null),
                    owner,
                    answer != null,
                    answer == null ? null : answer.getServicesMap().get(name))));
        }
        services.sort(SummaryJson.WORST_FIRST);

        List<String> troubles = troubles(stored.isPresent(), view.members(), answers.keySet());
        int refusing = answers.values().stream().mapToInt(Overview::getRefusing).sum();
        if (refusing > 0) {
            troubles.add((refusing == 1 ? "1 xDS stream has" : refusing + " xDS streams have")
                    + " refused an update, and kept the old one. The list of clients has the reasons.");
        }
        return new OverviewJson(
                datacenter,
                troubles,
                view.members().stream()
                        .map(worker -> describe(worker, answers.get(worker), services))
                        .toList(),
                services);
    }

    private ServiceJson detail(ApiRequest request) {
        String service = Names.requireName("service", request.segment("service"));
        ServiceRoutes.requireLoaded(tables);
        Optional<Map<String, StoredService>> stored = config.services();
        StoredService settings = stored.orElse(Map.of()).getOrDefault(service, StoredService.none(service));
        if (settings.isNone() && tables.get(service).isEmpty()) {
            throw ServiceRoutes.unknown(service);
        }
        Optional<GroupMember> owner = workers.view().ownerOf(service);
        Map<GroupMember, ServiceDetail> answers = workers.askAll(
                owner.stream().toList(),
                StatusMethod.SERVICE,
                ServiceQuery.newBuilder().setService(service).build());
        ServiceDetail answer = owner.map(answers::get).orElse(ServiceDetail.getDefaultInstance());
        ServiceView view = new ServiceView(
                settings,
                tables.get(service).orElse(null),
                owner.orElse(null),
                !answers.isEmpty(),
                answer.hasHealth() ? answer.getHealth() : null);
        return new ServiceJson(
                datacenter,
                troubles(stored.isPresent(), owner.stream().toList(), answers.keySet()),
                DetailJson.of(view, answer, clock.instant()));
    }

    private ExplanationJson why(ApiRequest request) {
        String service = Names.requireName("service", request.segment("service"));
        Address address = Address.parse(request.segment("address"));
        ServiceRoutes.requireLoaded(tables);
        if (tables.get(service).orElseThrow(() -> ServiceRoutes.unknown(service)).value().endpoints().stream()
                .noneMatch(endpoint -> endpoint.address().equals(address))) {
            throw new HttpError(
                    404, service + " has no endpoint " + address + "; `evenkeel status " + service + "` lists them");
        }
        GroupMember owner = workers.view()
                .ownerOf(service)
                .orElseThrow(() -> new HttpError(503, "no worker is registered, and only an owner knows why"));
        EndpointQuery query = EndpointQuery.newBuilder()
                .setService(service)
                .setAddress(address.toString())
                .build();
        return workers.ask(owner, StatusMethod.EXPLAIN, query)
                .get()
                .filter(ExplainAnswer::hasExplanation)
                .map(answer -> new ExplanationJson(service, owner.name(), answer.getExplanation()))
                .orElseThrow(() -> new HttpError(
                        503,
                        "only the owner, " + owner.name() + " at " + owner.address()
                                + ", knows why, and it did not say; try again shortly"));
    }

    /** What is wrong beyond any one service. */
    private List<String> troubles(boolean settingsRead, List<GroupMember> asked, Set<GroupMember> answered) {
        List<String> troubles = new ArrayList<>();
        storeProblem
                .get()
                .ifPresent(problem -> troubles.add("The routing DB cannot be reached, so routing tables are stale."
                        + " Clients keep the last ones. Cause: " + problem));
        troubles.addAll(storeTroubles.get());
        memory.all().stream()
                .filter(MemoryBudget::isNearlyFull)
                .forEach(budget -> troubles.add("Memory is nearly full, and more will be refused: " + budget + "."));
        if (!settingsRead) {
            troubles.add(
                    "The settings have not been read for this view yet, so it shows the defaults in their place, and no refused file.");
        }
        if (asked.isEmpty()) {
            troubles.add("No worker is registered, so no weight changes. Clients keep the last routing tables.");
        }
        asked.stream()
                .filter(worker -> !answered.contains(worker))
                .forEach(worker -> troubles.add("Worker " + worker.name() + " does not answer at " + worker.address()
                        + ", so its services' load is not shown. If it is down, others take them over."));
        return troubles;
    }

    private static WorkerJson describe(GroupMember worker, @Nullable Overview answer, List<SummaryJson> services) {
        return new WorkerJson(
                worker.name(),
                worker.address(),
                answer != null,
                services.stream()
                        .filter(service -> worker.name().equals(service.owner()))
                        .count(),
                answer == null ? null : answer.getStreams(),
                answer == null ? null : answer.getRefusing());
    }
}
