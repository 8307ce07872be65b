package io.evenkeel.app.admin.api;

import com.google.common.primitives.Ints;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import io.evenkeel.core.status.StatusClient;
import io.evenkeel.core.status.StatusMethod;
import io.evenkeel.core.xds.ConnectedClients;
import io.evenkeel.db.GroupMember;
import io.evenkeel.proto.v1.ClientList;
import io.evenkeel.proto.v1.ClientQuery;
import io.evenkeel.proto.v1.ClientStatus;
import io.evenkeel.transport.access.Right;
import io.evenkeel.transport.http.ApiRequest;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.http.Route;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** {@code GET /v1/clients}: xDS streams, what each holds, and what it refused. */
public record ClientRoutes(StatusClient workers) {
    private static final int DEFAULT_LIMIT = 10_000;
    private static final int MAX_LIMIT = 200_000;

    /** {@code unreachable} names the workers whose clients are missing. */
    private record ClientsJson(int total, List<ClientStatus> clients, List<String> unreachable) {}

    public List<Route> all() {
        return List.of(Route.get("/v1/clients", Right.READ, request -> ApiResponse.listing(list(request))));
    }

    /** A worker answers for itself unless it is asked for all. A proxy has no clients, and always answers for all. */
    private ClientsJson list(ApiRequest request) {
        ClientQuery query = ClientQuery.newBuilder()
                .setService(request.query("service")
                        .map(name -> Names.requireName("service", name))
                        .orElse(""))
                .setNode(request.query("node").orElse(""))
                .setRefusing(request.flag("refusing"))
                .setLimit(count(request, "limit", DEFAULT_LIMIT))
                .setMaxNames(count(request, "names", MAX_LIMIT))
                .build();
        Optional<ClientList> own =
                request.flag("all") ? Optional.empty() : workers.askHere(StatusMethod.CLIENTS, query);
        return own.map(list -> new ClientsJson(list.getTotal(), list.getClientsList(), List.of()))
                .orElseGet(() -> everywhere(query));
    }

    private ClientsJson everywhere(ClientQuery query) {
        List<GroupMember> asked = workers.view().members();
        Map<GroupMember, ClientList> answers = workers.askAll(asked, StatusMethod.CLIENTS, query);
        List<ClientStatus> clients = new ArrayList<>();
        answers.forEach((worker, list) -> list.getClientsList()
                .forEach(client ->
                        clients.add(client.toBuilder().setWorker(worker.name()).build())));
        return new ClientsJson(
                answers.values().stream().mapToInt(ClientList::getTotal).sum(),
                clients.stream()
                        .sorted(ConnectedClients.ORDER)
                        .limit(query.getLimit())
                        .toList(),
                asked.stream()
                        .filter(worker -> !answers.containsKey(worker))
                        .map(GroupMember::name)
                        .toList());
    }

    private static int count(ApiRequest request, String name, int otherwise) {
        String text = request.query(name).orElse(Integer.toString(otherwise));
        Integer count = Ints.tryParse(text);
        if (count == null || count < 0 || count > MAX_LIMIT) {
            throw new InvalidValueException(name, text, "a number from 0 to " + MAX_LIMIT);
        }
        return count;
    }
}
