package io.evenkeel.app.admin.api;

import com.google.common.collect.Lists;
import com.google.protobuf.Descriptors.FieldDescriptor;
import io.evenkeel.api.Names;
import io.evenkeel.api.memory.MemoryCosts;
import io.evenkeel.api.memory.Reservation;
import io.evenkeel.core.status.StatusClient;
import io.evenkeel.core.status.StatusMethod;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.GroupView;
import io.evenkeel.db.config.StoredService;
import io.evenkeel.proto.v1.capacity.CapacityByService;
import io.evenkeel.proto.v1.capacity.CapacityQuery;
import io.evenkeel.proto.v1.capacity.CapacityStatus;
import io.evenkeel.proxy.TableCache;
import io.evenkeel.transport.access.Right;
import io.evenkeel.transport.http.ApiRequest;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.http.Route;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What each fleet can hold. Only a service's owner knows, so where that does not answer the figures are null. */
public record CapacityRoutes(TableCache tables, ConfigView config, StatusClient workers) {
    private record Row(String service, CapacityStatus status) {}

    /** Those that are short come first, the shortest ahead; then those with the most to spare; then the unknown. */
    private static final Comparator<Row> MOST_URGENT_FIRST = Comparator.comparing(
                    (Row row) -> !row.status.hasEndpointsNeeded())
            .thenComparing(row -> row.status.getSurvivesPeak())
            .thenComparingInt(row -> (row.status.getSurvivesPeak() ? -1 : 1) * row.status.getEndpointsSpare())
            .thenComparing(Row::service);

    public List<Route> all() {
        return List.of(
                Route.get("/v1/capacity", Right.READ, request -> ApiResponse.listing(Map.of("services", listing()))),
                Route.get("/v1/capacity/{service}", Right.READ, request -> ApiResponse.listing(one(request))));
    }

    private List<Map<String, @Nullable Object>> listing() {
        ServiceRoutes.requireLoaded(tables);
        List<String> names =
                tables.all().stream().map(table -> table.value().service()).toList();
        Reservation.current().grow(names.size() * MemoryCosts.LISTED_SUMMARY);
        GroupView group = workers.view();
        Map<GroupMember, CapacityByService> answers =
                workers.askAll(group.members(), StatusMethod.CAPACITY, CapacityQuery.getDefaultInstance());
        return names.stream()
                .map(service -> row(service, group, answers))
                .sorted(MOST_URGENT_FIRST)
                .map(CapacityRoutes::json)
                .toList();
    }

    private Map<String, @Nullable Object> one(ApiRequest request) {
        String service = Names.requireName("service", request.segment("service"));
        ServiceRoutes.requireLoaded(tables);
        if (tables.get(service).isEmpty()
                && config.services()
                        .orElse(Map.of())
                        .getOrDefault(service, StoredService.none(service))
                        .isNone()) {
            throw ServiceRoutes.unknown(service);
        }
        GroupView group = workers.view();
        CapacityQuery query = CapacityQuery.newBuilder().setService(service).build();
        Row row = row(
                service, group, workers.askAll(group.ownerOf(service).stream().toList(), StatusMethod.CAPACITY, query));
        Reservation.current().grow(row.status.getShardsCount() * MemoryCosts.LISTED_SUMMARY);
        return json(row);
    }

    private Row row(String service, GroupView group, Map<GroupMember, CapacityByService> answers) {
        GroupMember owner = group.ownerOf(service).orElse(null);
        CapacityByService answer = answers.get(owner);
        CapacityStatus status = answer == null ? null : answer.getServicesMap().get(service);
        if (status == null) {
            String reason = owner == null
                    ? "no worker is registered"
                    : "its owner, " + owner.name()
                            + (answer == null ? ", did not answer, or is of an earlier release" : ", does not run it");
            status = CapacityStatus.newBuilder().setReason(reason).build();
        }
        if (!status.hasEndpoints()) {
            long inRotation = tables.get(service).stream()
                    .flatMap(table -> table.value().endpoints().stream())
                    .filter(endpoint -> endpoint.weight() > 0)
                    .count();
            status = status.toBuilder().setEndpoints((int) inRotation).build();
        }
        return new Row(service, status);
    }

    private static Map<String, @Nullable Object> json(Row row) {
        return json("service", row.service, row.status);
    }

    /** Unlike elsewhere in the API, what is not known is there as null, so that no script takes it for a misspelt name. */
    private static Map<String, @Nullable Object> json(String kind, String name, CapacityStatus status) {
        Map<String, @Nullable Object> json = new LinkedHashMap<>();
        json.put(kind, name);
        for (FieldDescriptor field : CapacityStatus.getDescriptor().getFields()) {
            if (!field.getName().startsWith("shard")) {
                json.put(field.getName(), status.hasField(field) ? status.getField(field) : null);
            }
        }
        if (status.getShardsCount() > 0) {
            json.put(
                    "shards", Lists.transform(status.getShardsList(), shard -> json("shard", shard.getShard(), shard)));
        }
        return json;
    }
}
