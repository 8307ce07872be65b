package io.evenkeel.app.admin.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import io.evenkeel.api.Address;
import io.evenkeel.api.Names;
import io.evenkeel.api.memory.MemoryCosts;
import io.evenkeel.api.memory.Reservation;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.api.trouble.TroubleKind;
import io.evenkeel.api.trouble.Troubles;
import io.evenkeel.core.status.StatusClient;
import io.evenkeel.core.status.StatusMethod;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.GroupView;
import io.evenkeel.db.config.StoredService;
import io.evenkeel.proto.v1.EndpointExplanation;
import io.evenkeel.proto.v1.EndpointQuery;
import io.evenkeel.proto.v1.Event;
import io.evenkeel.proto.v1.ExplainAnswer;
import io.evenkeel.proto.v1.Overview;
import io.evenkeel.proto.v1.OverviewQuery;
import io.evenkeel.proto.v1.ServiceDetail;
import io.evenkeel.proto.v1.ServiceQuery;
import io.evenkeel.proto.v1.TroubleList;
import io.evenkeel.proto.v1.TroubleStatus;
import io.evenkeel.proxy.TableCache;
import io.evenkeel.transport.access.Right;
import io.evenkeel.transport.http.ApiRequest;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.http.HttpError;
import io.evenkeel.transport.http.Route;
import java.time.Clock;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What is happening, and why, for the dashboard and the commands. Nothing here waits for the store, and a worker that
 * does not answer costs only its own figures: these routes matter most when something is down.
 */
public record StatusRoutes(
        String datacenter, TableCache tables, ConfigView config, StatusClient workers, LocalView local, Clock clock) {

    private record OverviewJson(
            String datacenter,
            List<String> troubles,
            List<TroubleStatus> troubleDetails,
            List<Event> events,
            List<WorkerJson> workers,
            List<SummaryJson> services) {}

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
            List<TroubleStatus> datacenterTroubleDetails,
            @JsonUnwrapped DetailJson detail) {}

    @JsonInclude(Include.NON_NULL)
    private record ExplanationJson(
            String service,
            String owner,
            @JsonUnwrapped EndpointExplanation explanation,
            @Nullable Double errorRate,
            List<TroubleStatus> troubleDetails) {}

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
        Map<String, List<TroubleStatus>> found = byService(Maps.transformValues(answers, Overview::getTroublesList));
        List<SummaryJson> services = new ArrayList<>();
        for (String name : names) {
            GroupMember owner = view.ownerOf(name).orElse(null);
            Overview answer = answers.get(owner);
            services.add(SummaryJson.of(new ServiceView(
                    settings.getOrDefault(name, StoredService.none(name)),
                    tables.get(name).orElse(null),
                    owner,
                    answer != null,
                    answer == null ? null : answer.getServicesMap().get(name),
                    found.getOrDefault(name, List.of()))));
        }
        services.sort(SummaryJson.WORST_FIRST);

        List<Trouble> evident = AnswerTroubles.of(local, stored.isPresent(), view.members(), answers.keySet());
        evident.addAll(AnswerTroubles.unattributed(answers.values()));
        List<TroubleStatus> troubles = ofDatacenter(found, evident);
        return new OverviewJson(
                datacenter,
                TroubleReport.texts(troubles),
                troubles,
                local.events().get(),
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
        GroupView group = workers.view();
        Optional<GroupMember> owner = group.ownerOf(service);
        ServiceQuery query = ServiceQuery.newBuilder().setService(service).build();
        Optional<Supplier<Optional<ServiceDetail>>> asked =
                owner.map(worker -> workers.ask(worker, StatusMethod.SERVICE, query));
        // Its clients may be on any worker.
        Map<String, List<TroubleStatus>> found = byService(Maps.transformValues(
                workers.askAll(group.members(), StatusMethod.TROUBLES, query), TroubleList::getTroublesList));
        Optional<ServiceDetail> answer = asked.flatMap(Supplier::get);
        ServiceDetail detail = answer.orElse(ServiceDetail.getDefaultInstance());
        ServiceView view = new ServiceView(
                settings,
                tables.get(service).orElse(null),
                owner.orElse(null),
                answer.isPresent(),
                detail.hasHealth() ? detail.getHealth() : null,
                found.getOrDefault(service, List.of()));
        List<GroupMember> owners = owner.stream().toList();
        List<TroubleStatus> troubles = ofDatacenter(
                found, AnswerTroubles.of(local, stored.isPresent(), owners, answer.isPresent() ? owners : List.of()));
        return new ServiceJson(
                datacenter,
                TroubleReport.texts(troubles),
                troubles,
                DetailJson.of(view, detail, events(settings, detail), clock.instant()));
    }

    /** Its own log, its revision in effect, and what the datacenter's log has that bears on it. */
    private List<Event> events(StoredService settings, ServiceDetail detail) {
        return Streams.concat(
                        detail.getEventsList().stream(),
                        ConfigView.revision(settings).stream(),
                        local.events().get().stream()
                                .filter(event -> event.getService().equals(settings.service())
                                        || event.getKind().equals(TroubleKind.STORE_UNREACHABLE.word())))
                .distinct()
                .sorted(Comparator.comparingLong(Event::getTime))
                .toList();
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
                .map(answer -> new ExplanationJson(
                        service,
                        owner.name(),
                        answer.getExplanation(),
                        answer.hasErrorRate() ? answer.getErrorRate() : null,
                        answer.getTroublesList().stream()
                                .filter(trouble -> bearsOn(address, trouble))
                                .sorted(Troubles.WORST_FIRST)
                                .toList()))
                .orElseThrow(() -> unexplained(owner));
    }

    private HttpError unexplained(GroupMember owner) {
        boolean storeIsDown = local.troubles().get().stream()
                .anyMatch(trouble -> Troubles.is(TroubleKind.STORE_UNREACHABLE, trouble));
        return new HttpError(
                503,
                "only the owner, " + owner.name() + " at " + owner.address() + ", knows why, and it did not say; "
                        + (storeIsDown
                                ? "owners stop while the routing DB cannot be reached, and `evenkeel status` has their last figures"
                                : "try again shortly"));
    }

    /** One that names endpoints bears only on those. */
    private static boolean bearsOn(Address address, TroubleStatus trouble) {
        return !Troubles.is(TroubleKind.ENDPOINTS_SILENT, trouble)
                && (trouble.getAffectedCount() == 0
                        || trouble.getAffectedList().stream()
                                .anyMatch(item -> item.getName().equals(address.toString())));
    }

    /** What this process, the workers and the aggregators find. The datacenter's own are under the empty name. */
    private Map<String, List<TroubleStatus>> byService(Map<GroupMember, List<TroubleStatus>> ofWorkers) {
        boolean askedSelf = ofWorkers.keySet().stream()
                .anyMatch(worker -> worker.name().equals(local.name().get()));
        return Streams.concat(
                        askedSelf ? Stream.empty() : local.troubles().get().stream(),
                        ofWorkers.values().stream().flatMap(List::stream),
                        local.ofAggregators().get().stream())
                .collect(Collectors.groupingBy(TroubleStatus::getService));
    }

    private static List<TroubleStatus> ofDatacenter(Map<String, List<TroubleStatus>> found, List<Trouble> evident) {
        return new TroubleReport()
                .add(found.getOrDefault("", List.of()))
                .addUntimed(evident)
                .worstFirst();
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
