package io.evenkeel.core.xds;

import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.control.routing.Selector;
import io.evenkeel.proto.v1.ClientList;
import io.evenkeel.proto.v1.ClientQuery;
import io.evenkeel.proto.v1.ClientStatus;
import io.evenkeel.proto.v1.Followers;
import io.evenkeel.proto.v1.FollowersQuery;
import io.evenkeel.proto.v1.Following;
import io.evenkeel.proto.v1.Lag;
import io.evenkeel.proto.v1.LagQuery;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Counts and finds one worker's streams. Only those that are listed cost more than a glance. */
public final class ConnectedClients {
    /** Those that refuse something come first, so that no limit hides them. */
    public static final Comparator<ClientStatus> ORDER = Comparator.comparing((ClientStatus client) ->
                    client.getHoldingsList().stream().noneMatch(ClientStatus.Holding::hasRefusal))
            .thenComparing(ClientStatus::getNode)
            .thenComparing(ClientStatus::getPeer);

    /** In one answer, shared evenly among its clients. All the names of all streams could exhaust the heap. */
    private static final int MAX_NAMES = 100_000;

    private final XdsContext context;
    private final BiPredicate<String, String> isIdle;

    private record MatchingStream(XdsStream stream, boolean accepting, String node) {}

    ConnectedClients(XdsContext context, BiPredicate<String, String> isIdle) {
        this.context = context;
        this.isIdle = isIdle;
    }

    /** {@code idle} tells whether the client at an address is known not to call a service. Then taking them all is no use of it. */
    public ConnectedClients knowing(BiPredicate<String, String> idle) {
        return new ConnectedClients(context, idle);
    }

    public int streams() {
        return context.count();
    }

    public int refusing() {
        return context.refusing();
    }

    /** One for each service that some stream refuses. */
    public List<Trouble> troubles() {
        Catalog catalog = context.catalog();
        return catalog == null ? List.of() : Refusals.of(context.refusers(), catalog);
    }

    /** How many connections follow the service. */
    public int connections(String service) {
        return context.connections(service);
    }

    /** How many services they can follow. */
    public int services() {
        Catalog catalog = context.catalog();
        return catalog == null ? 0 : catalog.services().size();
    }

    /** The service that a client means by a name, which may have labels; null if there is none. */
    public @Nullable String serviceOf(String name) {
        Catalog catalog = context.catalog();
        return catalog != null && catalog.has(name) ? Selector.serviceOf(name) : null;
    }

    public Lag.Builder lag(LagQuery query) {
        Catalog catalog = context.catalog();
        Collection<XdsStream> streams = context.subscribers(query.getService());
        List<XdsStream> behind = streams.stream()
                .filter(stream ->
                        catalog == null || !stream.hasAccepted(query.getService(), query.getRevision(), catalog))
                .toList();
        Lag.Builder lag = Lag.newBuilder().setStreams(streams.size()).setBehind(behind.size());
        behind.stream()
                .limit(query.getMaxNodes())
                .flatMap(stream -> Stream.ofNullable(stream.client()))
                .forEach(client -> lag.addNodes(InvalidValueException.printable(client.id())));
        return lag;
    }

    public Followers followers(FollowersQuery query) {
        Followers.Builder followers = Followers.newBuilder();
        for (String service : query.getServicesList()) {
            List<XdsStream> streams = context.subscribers(service).stream()
                    .filter(stream -> !stream.takesAllServices() || !isIdle.test(stream.peer(), service))
                    .toList();
            if (!streams.isEmpty()) {
                boolean named = !streams.stream().allMatch(XdsStream::takesAllServices);
                followers.putServices(service, named ? Following.BY_NAME : Following.WITH_ALL_SERVICES);
            }
        }
        return followers.build();
    }

    public ClientList find(ClientQuery query) {
        List<MatchingStream> matches = new ArrayList<>();
        for (XdsStream stream :
                query.getService().isEmpty() ? context.streams() : context.subscribers(query.getService())) {
            ClientNode client = stream.client();
            boolean refusing = stream.isRefusing();
            if (client != null && client.id().contains(query.getNode()) && (refusing || !query.getRefusing())) {
                matches.add(new MatchingStream(stream, !refusing, client.id()));
            }
        }
        int listed = Math.min(matches.size(), query.getLimit());
        int namesEach = Math.min(query.getMaxNames(), MAX_NAMES / Math.max(1, listed));
        ClientList.Builder list = ClientList.newBuilder().setTotal(matches.size());
        matches.stream()
                .sorted(Comparator.comparing(MatchingStream::accepting).thenComparing(MatchingStream::node))
                .limit(listed)
                .map(match -> match.stream().status(namesEach))
                .sorted(ORDER)
                .forEach(list::addClients);
        return list.build();
    }
}
