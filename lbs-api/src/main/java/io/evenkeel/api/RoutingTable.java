package io.evenkeel.api;

import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableSortedMap;
import com.google.common.collect.ImmutableSortedSet;
import com.google.common.collect.Maps;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What a service's owner publishes: everything that any worker needs to serve the service's clients, and that the next
 * owner needs to carry on. Its version is the routing DB's revision of it.
 *
 * @param endpoints this datacenter's, in order of address, each address once
 * @param spill under zone affinity, by the zone of a client: the fraction of its traffic that goes to each zone
 * @param remote the endpoints of other datacenters, as each last published them
 * @param drained the operator's drains that this table obeys, whether or not those endpoints are in it
 * @param optedIn whether the service opted in at its source, as by a Kubernetes annotation. The next owner must know that
 *     even if it cannot reach the source.
 * @param raised present while a squeeze test runs
 */
public record RoutingTable(
        String service,
        ClientSettings clients,
        List<Endpoint> endpoints,
        Map<String, Map<String, Double>> spill,
        Map<String, List<Endpoint>> remote,
        Set<Address> drained,
        boolean optedIn,
        Shares shares,
        OwnerNotes notes,
        Optional<RaisedWeight> raised) {

    public RoutingTable {
        Names.requireName("service", service);
        endpoints = inOrder(endpoints);
        spill = Shares.sorted(spill);
        remote = ImmutableSortedMap.copyOf(Maps.transformValues(remote, RoutingTable::inOrder));
        drained = ImmutableSortedSet.copyOf(drained);
    }

    public RoutingTable(
            String service,
            ClientSettings clients,
            List<Endpoint> endpoints,
            Map<String, Map<String, Double>> spill,
            Map<String, List<Endpoint>> remote,
            Set<Address> drained,
            boolean optedIn) {
        this(
                service,
                clients,
                endpoints,
                spill,
                remote,
                drained,
                optedIn,
                Shares.NONE,
                OwnerNotes.NONE,
                Optional.empty());
    }

    public RoutingTable(String service, ClientSettings clients, List<Endpoint> endpoints) {
        this(service, clients, endpoints, Map.of(), Map.of(), Set.of(), false);
    }

    public RoutingTable withShares(Shares other) {
        return new RoutingTable(service, clients, endpoints, spill, remote, drained, optedIn, other, notes, raised);
    }

    /** What other datacenters may call: this one's endpoints, but for those of a side that is to have no traffic. */
    public RoutingTable forPeers() {
        return new RoutingTable(
                service,
                ClientSettings.DEFAULTS,
                endpoints.stream()
                        .filter(endpoint -> shares.of(clients.sideOf(endpoint.labels())) > 0)
                        .toList());
    }

    /** Each side of a split has a spill of its own, since its endpoints lie otherwise. */
    public Map<String, Map<String, Double>> spillOf(String side) {
        Shares.Side named =
                side.equals(SplitSettings.REST) ? null : shares.sides().get(side);
        return named == null ? spill : named.spill();
    }

    private static List<Endpoint> inOrder(List<Endpoint> endpoints) {
        // Copied first, since the list may be a view that makes each row anew whenever it is read.
        List<Endpoint> given = List.copyOf(endpoints);
        Comparator<Endpoint> byAddress = (one, other) -> one.address().compareTo(other.address());
        if (Comparators.isInStrictOrder(given, byAddress)) {
            return given;
        }
        List<Endpoint> sorted = given.stream().sorted(byAddress).toList();
        for (int i = 1; i < sorted.size(); i++) {
            if (sorted.get(i).address().equals(sorted.get(i - 1).address())) {
                throw new InvalidValueException("endpoints", sorted.get(i).address(), "each address once");
            }
        }
        return sorted;
    }
}
