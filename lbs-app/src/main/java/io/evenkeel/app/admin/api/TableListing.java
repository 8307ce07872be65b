package io.evenkeel.app.admin.api;

import com.fasterxml.jackson.core.JsonGenerator;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.memory.Reservation;
import io.evenkeel.core.status.StatusClient;
import io.evenkeel.core.status.StatusMethod;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.GroupView;
import io.evenkeel.db.Stored;
import io.evenkeel.proto.v1.LoadsByService;
import io.evenkeel.proto.v1.ServiceLoads;
import io.evenkeel.proto.v1.ServicesQuery;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.http.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;

/**
 * Writes every routing table with its load figures, a page at a time. A page costs one call to each owner, and its figures
 * are dropped before the next is fetched. An owner that fails is named in the answer, and is not asked again.
 */
final class TableListing implements ApiResponse.BodyWriter {
    /** Services and endpoints together. A larger service is a page by itself. */
    private static final int PAGE_ROWS = 5_000;

    private final List<Stored<RoutingTable>> tables;
    private final StatusClient workers;
    private final GroupView owners;
    private final Set<String> unreachable = new TreeSet<>();

    TableListing(List<Stored<RoutingTable>> tables, StatusClient workers) {
        this.tables = tables;
        this.workers = workers;
        owners = workers.view();
    }

    @Override
    public void writeTo(OutputStream body) throws IOException {
        try (JsonGenerator json = Json.MAPPER.createGenerator(body)) {
            json.writeStartObject();
            json.writeArrayFieldStart("services");
            for (int from = 0, to; from < tables.size(); from = to) {
                to = endOfPage(from);
                write(tables.subList(from, to), json);
            }
            json.writeEndArray();
            json.writeObjectField("unreachable", unreachable);
            json.writeEndObject();
            json.writeRaw('\n');
        }
    }

    private int endOfPage(int from) {
        int end = from + 1;
        for (int rows = rows(from); end < tables.size() && rows + rows(end) <= PAGE_ROWS; end++) {
            rows += rows(end);
        }
        return end;
    }

    private int rows(int index) {
        return 1 + tables.get(index).value().endpoints().size();
    }

    private void write(List<Stored<RoutingTable>> page, JsonGenerator json) throws IOException {
        Reservation memory = Reservation.current();
        long before = memory.bytes();
        Map<String, ServiceLoads> loads = fetch(page);
        long figures = memory.bytes() - before;
        for (Stored<RoutingTable> table : page) {
            String service = table.value().service();
            json.writeObject(TableJson.of(
                    table,
                    owners.ownerOf(service).map(GroupMember::name).orElse(null),
                    loads.getOrDefault(service, ServiceLoads.getDefaultInstance())));
        }
        memory.shrink(figures);
    }

    private Map<String, ServiceLoads> fetch(List<Stored<RoutingTable>> page) {
        Map<GroupMember, ServicesQuery.Builder> queries = new HashMap<>();
        for (Stored<RoutingTable> table : page) {
            String service = table.value().service();
            owners.ownerOf(service)
                    .filter(owner -> !unreachable.contains(owner.name()))
                    .ifPresent(owner -> queries.computeIfAbsent(owner, first -> ServicesQuery.newBuilder())
                            .addServices(service));
        }
        Map<GroupMember, Supplier<Optional<LoadsByService>>> calls = new HashMap<>();
        queries.forEach((owner, query) -> calls.put(owner, workers.ask(owner, StatusMethod.LIST_LOADS, query.build())));
        Map<String, ServiceLoads> loads = new HashMap<>();
        calls.forEach((owner, call) -> call.get()
                .ifPresentOrElse(answer -> loads.putAll(answer.getServicesMap()), () -> unreachable.add(owner.name())));
        return loads;
    }
}
