package io.evenkeel.core.xds;

import com.google.common.base.Ascii;
import io.envoyproxy.envoy.admin.v3.UpdateFailureState;
import io.envoyproxy.envoy.config.core.v3.Locality;
import io.envoyproxy.envoy.config.core.v3.Node;
import io.envoyproxy.envoy.service.status.v3.ClientConfig;
import io.envoyproxy.envoy.service.status.v3.ClientConfig.GenericXdsConfig;
import io.envoyproxy.envoy.service.status.v3.ClientStatusDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.status.v3.ClientStatusRequest;
import io.envoyproxy.envoy.service.status.v3.ClientStatusResponse;
import io.envoyproxy.envoy.service.status.v3.ConfigStatus;
import io.envoyproxy.envoy.type.matcher.v3.NodeMatcher;
import io.envoyproxy.envoy.type.matcher.v3.StringMatcher;
import io.evenkeel.api.PacedStream;
import io.evenkeel.api.memory.MemoryCosts;
import io.evenkeel.api.memory.NoRoomException;
import io.evenkeel.api.memory.Reservation;
import io.evenkeel.proto.v1.ClientStatus;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.StreamObserver;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * CSDS: what this worker has for each of its clients, and how they stand. A client answers a whole response, so the
 * resources of one type on one stream share their status and version.
 */
final class ClientStatusService extends ClientStatusDiscoveryServiceGrpc.ClientStatusDiscoveryServiceImplBase {
    static final int MAX_RESPONSE_BYTES = 32 << 20;

    private final XdsContext context;

    ClientStatusService(XdsContext context) {
        this.context = context;
    }

    @Override
    public void fetchClientStatus(ClientStatusRequest request, StreamObserver<ClientStatusResponse> answers) {
        PacedStream.answerOnce(request, answers, this::describeClients);
    }

    @Override
    public StreamObserver<ClientStatusRequest> streamClientStatus(StreamObserver<ClientStatusResponse> answers) {
        return new PacedStream<>(answers, this::describeClients, ended -> {});
    }

    private ClientStatusResponse describeClients(ClientStatusRequest request) {
        List<Predicate<String>> matchers = request.getNodeMatchersList().stream()
                .map(ClientStatusService::matcher)
                .toList();
        // Without ADS, one client has several streams on its connection.
        Map<String, ClientConfig.Builder> clients = new TreeMap<>();
        long bytes = 0;
        for (XdsStream stream : context.streams()) {
            ClientNode client = stream.client();
            if (client == null
                    || (!matchers.isEmpty() && matchers.stream().noneMatch(matcher -> matcher.test(client.id())))) {
                continue;
            }
            ClientConfig config =
                    describe(client, stream.status(Subscription.MAX_NAMES), !request.getExcludeResourceContents());
            bytes += config.getSerializedSize();
            if (bytes > MAX_RESPONSE_BYTES) {
                throw Status.RESOURCE_EXHAUSTED
                        .withDescription("the answer would exceed " + MAX_RESPONSE_BYTES
                                + " bytes; set node_matchers or exclude_resource_contents")
                        .asRuntimeException();
            }
            reserve(config);
            clients.computeIfAbsent(client.id() + " " + stream.peer(), key -> ClientConfig.newBuilder())
                    .mergeFrom(config);
        }
        ClientStatusResponse.Builder response = ClientStatusResponse.newBuilder();
        clients.values().forEach(response::addConfig);
        return response.build();
    }

    private static void reserve(ClientConfig config) {
        try {
            Reservation.current()
                    .grow(config.getSerializedSize()
                            + (1 + config.getGenericXdsConfigsCount()) * MemoryCosts.LISTED_ROW);
        } catch (NoRoomException e) {
            throw e.toStatus().asRuntimeException();
        }
    }

    private ClientConfig describe(ClientNode client, ClientStatus status, boolean contents) {
        ClientConfig.Builder config = ClientConfig.newBuilder()
                .setNode(Node.newBuilder()
                        .setId(client.id())
                        .setUserAgentName(client.agent())
                        .setLocality(Locality.newBuilder().setZone(client.zone())));
        Catalog catalog = context.catalog();
        for (ClientStatus.Holding holding : status.getHoldingsList()) {
            ResourceType type = ResourceType.valueOf(holding.getType());
            Set<String> names = new TreeSet<>(holding.getNamesList());
            if (catalog != null && holding.getWildcard() && type == ResourceType.CLUSTER) {
                names.addAll(Objects.requireNonNullElse(client.wanted(), catalog.names()));
            }
            for (String name : names) {
                EncodedResource resource = catalog == null ? null : catalog.find(type, name, client);
                config.addGenericXdsConfigs(entry(holding, resource, contents)
                        .setTypeUrl(type.url())
                        .setName(name));
            }
        }
        return config.build();
    }

    private static GenericXdsConfig.Builder entry(
            ClientStatus.Holding holding, @Nullable EncodedResource resource, boolean contents) {
        GenericXdsConfig.Builder entry = GenericXdsConfig.newBuilder();
        if (resource == null) {
            return entry.setConfigStatus(ConfigStatus.NOT_SENT);
        }
        if (contents) {
            entry.setXdsConfig(resource.body());
        }
        entry.setVersionInfo(holding.getVersion().getValue());
        if (holding.hasRefusal()) {
            return entry.setConfigStatus(ConfigStatus.ERROR)
                    .setErrorState(UpdateFailureState.newBuilder()
                            .setDetails(holding.getRefusal().getValue()));
        }
        if (holding.getPending()) {
            return entry.setConfigStatus(ConfigStatus.STALE);
        }
        return entry.setConfigStatus(holding.hasVersion() ? ConfigStatus.SYNCED : ConfigStatus.NOT_SENT);
    }

    private static Predicate<String> matcher(NodeMatcher node) {
        if (node.getNodeMetadatasCount() > 0) {
            throw unsupported("node_metadatas");
        }
        StringMatcher id = node.getNodeId();
        UnaryOperator<String> fold = id.getIgnoreCase() ? Ascii::toLowerCase : UnaryOperator.identity();
        return switch (id.getMatchPatternCase()) {
            case MATCHPATTERN_NOT_SET -> text -> true;
            case EXACT -> text -> fold.apply(text).equals(fold.apply(id.getExact()));
            case PREFIX -> text -> fold.apply(text).startsWith(fold.apply(id.getPrefix()));
            case SUFFIX -> text -> fold.apply(text).endsWith(fold.apply(id.getSuffix()));
            case CONTAINS -> text -> fold.apply(text).contains(fold.apply(id.getContains()));
            default ->
                throw unsupported(Ascii.toLowerCase(id.getMatchPatternCase().name()));
        };
    }

    private static StatusRuntimeException unsupported(String matcher) {
        return Status.INVALID_ARGUMENT
                .withDescription(
                        "node_matchers: got " + matcher + ", expected a node_id with exact, prefix, suffix or contains")
                .asRuntimeException();
    }
}
