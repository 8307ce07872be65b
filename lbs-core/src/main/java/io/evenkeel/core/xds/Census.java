package io.evenkeel.core.xds;

import io.evenkeel.api.InvalidValueException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Counts and finds one worker's streams. Only those that are listed cost more than a glance. */
public final class Census {
    /** Those that refuse something come first, so that no limit hides them. */
    public static final Comparator<ClientStatus> ORDER = Comparator.comparing(
                    (ClientStatus client) -> client.holdings().stream().allMatch(holding -> holding.refusal() == null))
            .thenComparing(ClientStatus::node)
            .thenComparing(ClientStatus::peer);

    private final Hub hub;

    /**
     * Which streams to list.
     *
     * @param service one whose assignment they ask for; null for any
     * @param node a part of their node's id
     * @param refusing only those that refused their last response of some type
     */
    public record Query(@Nullable String service, String node, boolean refusing, int limit) {}

    /** {@code total} also counts the matches beyond the limit. */
    public record Page(int total, List<ClientStatus> clients) {}

    /** Of the streams that follow a service, how many are behind, and some of those by their node's id. */
    public record Lag(int streams, int behind, List<String> nodes) {}

    private record Match(XdsStream stream, boolean content, String node) {}

    Census(Hub hub) {
        this.hub = hub;
    }

    public int streams() {
        return hub.count();
    }

    public int refusing() {
        return hub.refusing();
    }

    /** Finds the streams that may still use a table of the service from before this revision. */
    public Lag lag(String service, long revision, int nodes) {
        Catalog catalog = hub.catalog();
        Collection<XdsStream> streams = hub.followers(service);
        List<XdsStream> behind = streams.stream()
                .filter(stream -> catalog == null || !stream.hasAccepted(service, revision, catalog))
                .toList();
        return new Lag(
                streams.size(),
                behind.size(),
                behind.stream()
                        .limit(nodes)
                        .flatMap(stream -> Stream.ofNullable(stream.client()))
                        .map(client -> InvalidValueException.printable(client.id()))
                        .toList());
    }

    public Page find(Query query) {
        List<Match> matches = new ArrayList<>();
        for (XdsStream stream : query.service() == null ? hub.streams() : hub.followers(query.service())) {
            Client client = stream.client();
            boolean refusing = stream.isRefusing();
            if (client != null && client.id().contains(query.node()) && (refusing || !query.refusing())) {
                matches.add(new Match(stream, !refusing, client.id()));
            }
        }
        return new Page(
                matches.size(),
                matches.stream()
                        .sorted(Comparator.comparing(Match::content).thenComparing(Match::node))
                        .limit(query.limit())
                        .flatMap(match -> match.stream().status().stream())
                        .sorted(ORDER)
                        .toList());
    }
}
