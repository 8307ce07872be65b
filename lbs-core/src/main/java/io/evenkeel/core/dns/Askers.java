package io.evenkeel.core.dns;

import com.google.common.collect.Maps;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.api.trouble.TroubleKind;
import io.evenkeel.proto.v1.ClientList;
import io.evenkeel.proto.v1.ClientQuery;
import io.evenkeel.proto.v1.Followers;
import io.evenkeel.proto.v1.FollowersQuery;
import io.evenkeel.proto.v1.Following;
import io.evenkeel.proto.v1.Lag;
import io.evenkeel.proto.v1.LagQuery;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.LongSupplier;

/**
 * Who has lately asked for which service. They count as its clients, although DNS has no stream and no acknowledgement:
 * an answer is taken to be in use until its asker has been given a later one, and others at its address have had time to ask.
 */
public final class Askers {
    /** HAProxy asks every second, and NGINX every two. */
    static final Duration IN_USE = Duration.ofSeconds(4);

    /** How long an asker that does not come back is waited for. NGINX asks workers in turn, and loses 5 s on a dead one. */
    static final Duration PATIENCE = Duration.ofSeconds(15);

    /** Long enough for a proxy that takes several workers in turn. */
    static final Duration MEMORY = Duration.ofSeconds(30);

    public static final Duration EXPIRY_PERIOD = Duration.ofSeconds(5);

    /** Pairs of a service and an address. Past it, further ones are answered but not listed. */
    static final int MAX_REMEMBERED = 50_000;

    /** What an asker has who has not been answered in full: some table from long ago. */
    private static final long UNKNOWN_REVISION = -1;

    /** When an address last asked, and the last revision that it was given whole. */
    private record Asker(long askedAt, long revision) {}

    private static final class Asked {
        /** When each revision was last given out. Several proxies may share an address, so this is not kept by asker. */
        final NavigableMap<Long, Long> givenAt = new TreeMap<>();

        final Map<String, Asker> askers = new HashMap<>();

        /** The size of the last assignment, if no answer could hold it; else 0. */
        int tooMany;
    }

    private final LongSupplier nanoTime;
    private final Map<String, Asked> byService = new HashMap<>();
    private int remembered;

    public Askers(LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
    }

    /** {@code whole} is false if the answer was truncated, which leaves the asker with what it had. */
    synchronized void answered(String service, String asker, long revision, SrvRecords records, boolean whole) {
        long now = nanoTime.getAsLong();
        Asked asked = byService.computeIfAbsent(service, first -> new Asked());
        asked.tooMany = records.isTooLarge() ? records.endpoints() : 0;
        asked.givenAt.values().removeIf(at -> now - at >= IN_USE.toNanos());
        if (whole) {
            asked.givenAt.put(revision, now);
        }
        Asker known = asked.askers.get(asker);
        // Every service keeps one, so that a full list never makes it look unused.
        if (known != null || remembered < MAX_REMEMBERED || asked.askers.isEmpty()) {
            long had = known == null ? UNKNOWN_REVISION : known.revision();
            asked.askers.put(asker, new Asker(now, whole ? revision : had));
            remembered += known == null ? 1 : 0;
        }
    }

    /** Call every {@link #EXPIRY_PERIOD}. */
    public synchronized void expire() {
        long now = nanoTime.getAsLong();
        byService
                .values()
                .forEach(asked -> asked.askers.values().removeIf(asker -> now - asker.askedAt() >= MEMORY.toNanos()));
        byService.values().removeIf(asked -> asked.askers.isEmpty());
        remembered = byService.values().stream()
                .mapToInt(asked -> asked.askers.size())
                .sum();
    }

    /** An asker is behind while it may be using an older answer. */
    public synchronized Lag.Builder addTo(Lag.Builder lag, LagQuery query) {
        Asked asked = byService.get(query.getService());
        if (asked == null) {
            return lag;
        }
        long now = nanoTime.getAsLong();
        lag.setStreams(lag.getStreams() + asked.askers.size());
        boolean olderInUse = asked.givenAt.headMap(query.getRevision()).values().stream()
                .anyMatch(at -> now - at < IN_USE.toNanos());
        asked.askers.forEach((address, asker) -> {
            if (olderInUse || (asker.revision() < query.getRevision() && now - asker.askedAt() < PATIENCE.toNanos())) {
                lag.setBehind(lag.getBehind() + 1);
                if (lag.getNodesCount() < query.getMaxNodes()) {
                    lag.addNodes(address);
                }
            }
        });
        return lag;
    }

    public synchronized Followers addTo(Followers followers, FollowersQuery query) {
        Followers.Builder all = followers.toBuilder();
        query.getServicesList().stream()
                .filter(byService::containsKey)
                .forEach(service -> all.putServices(service, Following.BY_NAME));
        return all.build();
    }

    /** Each address is one client, after those that are there, and with the agent {@code dns}. */
    public synchronized ClientList addTo(ClientList clients, ClientQuery query) {
        Map<String, Set<String>> byAsker = new TreeMap<>();
        byService.forEach((service, asked) -> asked.askers
                .keySet()
                .forEach(asker ->
                        byAsker.computeIfAbsent(asker, first -> new TreeSet<>()).add(service)));
        byAsker.entrySet()
                .removeIf(asker -> query.getRefusing()
                        || !asker.getKey().contains(query.getNode())
                        || !(query.getService().isEmpty() || asker.getValue().contains(query.getService())));
        ClientList.Builder all = clients.toBuilder().setTotal(clients.getTotal() + byAsker.size());
        byAsker.entrySet().stream()
                .limit(Math.max(0, query.getLimit() - clients.getClientsCount()))
                .forEach(asker -> all.addClientsBuilder()
                        .setNode(asker.getKey())
                        .setPeer(asker.getKey())
                        .setAgent("dns")
                        .addHoldingsBuilder()
                        .setType("ASSIGNMENT")
                        .setNameCount(asker.getValue().size())
                        .addAllNames(asker.getValue().stream()
                                .limit(query.getMaxNames())
                                .toList()));
        return all.build();
    }

    public synchronized List<Trouble> troubles() {
        return Maps.filterValues(byService, asked -> asked.tooMany > 0).entrySet().stream()
                .map(service -> Trouble.of(
                                TroubleKind.TOO_LARGE_FOR_DNS,
                                "The service has " + service.getValue().tooMany + " endpoints, and a DNS answer holds "
                                        + DnsNames.MAX_ENDPOINTS + ".")
                        .in(service.getKey())
                        .affecting(service.getValue().askers, asker -> "")
                        .meanwhile("These proxies keep the last endpoints that they had, if any, and obey no drain.")
                        .nextStep("Set `subset` in the service's file."))
                .toList();
    }
}
