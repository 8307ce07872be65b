package io.evenkeel.app.admin.api;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.primitives.Ints;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import io.evenkeel.app.admin.inspect.Inspector;
import io.evenkeel.app.admin.inspect.Question.Clients;
import io.evenkeel.core.xds.Census;
import io.evenkeel.db.GroupMember;
import io.evenkeel.transport.access.Right;
import io.evenkeel.transport.http.ApiRequest;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.http.Route;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** {@code GET /v1/clients}: xDS streams, what each holds, and what it refused. */
public record ClientRoutes(Inspector inspector) {
    private static final int DEFAULT_LIMIT = 10_000;
    private static final int MAX_LIMIT = 200_000;

    private static final Comparator<ObjectNode> ORDER = Comparator.comparing((ObjectNode client) ->
                    client.path("holdings").valueStream().noneMatch(holding -> holding.hasNonNull("refusal")))
            .thenComparing(client -> client.path("node").asText())
            .thenComparing(client -> client.path("peer").asText());

    /** {@code unreachable} names the workers whose clients are missing. */
    private record Listing(int total, List<ObjectNode> clients, List<String> unreachable) {}

    public List<Route> all() {
        return List.of(Route.get("/v1/clients", Right.READ, request -> ApiResponse.json(200, list(request))));
    }

    /** A worker answers for itself unless it is asked for all. A proxy has no clients, and always answers for all. */
    private Listing list(ApiRequest request) {
        Clients question = new Clients(
                new Census.Query(
                        request.query("service")
                                .map(name -> Names.requireName("service", name))
                                .orElse(null),
                        request.query("node").orElse(""),
                        request.flag("refusing"),
                        count(request, "limit", DEFAULT_LIMIT)),
                count(request, "names", MAX_LIMIT));
        Optional<Clients.Answer> own = request.flag("all") ? Optional.empty() : inspector.askHere(question);
        return own.map(answer -> new Listing(answer.total(), answer.clients(), List.of()))
                .orElseGet(() -> everywhere(question));
    }

    private Listing everywhere(Clients question) {
        List<GroupMember> workers = inspector.roster().members();
        Map<GroupMember, Clients.Answer> answers = inspector.ask(workers, worker -> question);
        List<ObjectNode> clients = new ArrayList<>();
        answers.forEach((worker, answer) ->
                answer.clients().forEach(client -> clients.add(client.put("worker", worker.name()))));
        return new Listing(
                answers.values().stream().mapToInt(Clients.Answer::total).sum(),
                clients.stream().sorted(ORDER).limit(question.query().limit()).toList(),
                workers.stream()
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
