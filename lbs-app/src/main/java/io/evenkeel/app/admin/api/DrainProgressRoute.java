package io.evenkeel.app.admin.api;

import com.google.common.primitives.Longs;
import io.evenkeel.api.Address;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.core.status.StatusClient;
import io.evenkeel.core.status.StatusMethod;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.Stored;
import io.evenkeel.proto.v1.Lag;
import io.evenkeel.proto.v1.LagQuery;
import io.evenkeel.proxy.TableCache;
import io.evenkeel.transport.access.Right;
import io.evenkeel.transport.http.ApiRequest;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.http.HttpError;
import io.evenkeel.transport.http.Route;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Says whether an endpoint can be stopped: its table has it out of rotation, and every connected client has acknowledged
 * that. It does not matter whether an operator drained it or it drained itself.
 */
public record DrainProgressRoute(TableCache tables, StatusClient workers) {
    private static final int NAMED_CLIENTS = 10;

    /**
     * @param revision to pass to the next request, so that later changes of weight are not waited for
     * @param unreachable workers whose clients could not be counted
     */
    private record Progress(
            boolean done,
            boolean inRotation,
            @Nullable Long revision,
            int clients,
            int behind,
            List<String> behindNodes,
            List<String> unreachable) {}

    public Route route() {
        return Route.get(DrainRoutes.PATH, Right.READ, request -> ApiResponse.json(200, progress(request)));
    }

    private Progress progress(ApiRequest request) {
        String service = Names.requireName("service", request.segment("service"));
        Address address = Address.parse(request.segment("address"));
        Optional<Long> given = request.query("revision").map(DrainProgressRoute::revision);
        if (!tables.isLoaded()) {
            throw new HttpError(503, "the routing tables have not been read; try again");
        }
        Stored<RoutingTable> table = tables.get(service).orElseThrow(() -> ServiceRoutes.unknown(service));
        if (table.value().endpoints().stream()
                .anyMatch(endpoint -> endpoint.address().equals(address) && endpoint.weight() > 0)) {
            return new Progress(false, true, null, 0, 0, List.of(), List.of());
        }
        long revision = given.orElse(table.revision());
        List<GroupMember> asked = workers.view().members();
        LagQuery query = LagQuery.newBuilder()
                .setService(service)
                .setRevision(revision)
                .setMaxNodes(NAMED_CLIENTS)
                .build();
        Map<GroupMember, Lag> answers = workers.askAll(asked, StatusMethod.LAG, query);
        List<String> unreachable = asked.stream()
                .filter(worker ->
                        !answers.containsKey(worker) || !answers.get(worker).getComplete())
                .map(GroupMember::name)
                .toList();
        Collection<Lag> lags = answers.values();
        int behind = lags.stream().mapToInt(Lag::getBehind).sum();
        return new Progress(
                behind == 0 && unreachable.isEmpty() && !asked.isEmpty(),
                false,
                revision,
                lags.stream().mapToInt(Lag::getStreams).sum(),
                behind,
                lags.stream()
                        .flatMap(lag -> lag.getNodesList().stream())
                        .sorted()
                        .limit(NAMED_CLIENTS)
                        .toList(),
                unreachable);
    }

    private static long revision(String text) {
        Long revision = Longs.tryParse(text);
        if (revision == null || revision < 0) {
            throw new InvalidValueException("revision", text, "the `revision` of an earlier answer");
        }
        return revision;
    }
}
