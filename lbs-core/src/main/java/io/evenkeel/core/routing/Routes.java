package io.evenkeel.core.routing;

import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.core.routing.Assignment.Target;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One version of a routing table, narrowed by a selector, as the clients of one datacenter see it. Immutable. */
public final class Routes {
    private static final ClientClass EVERYONE = new ClientClass("", 0);
    /** Large enough that rounding loses nothing, and well within the 32 bits that clients sum weights in. */
    private static final double TOTAL_WEIGHT = 1e9;

    private final Map<String, Double> split;
    /** Only datacenters that have endpoints to offer, this one first. */
    private final Map<String, List<Endpoint>> serving = new LinkedHashMap<>();

    public Routes(RoutingTable table, String datacenter, Selector selector) {
        split = table.clients().splitFrom(datacenter);
        Set<Address> seen = new HashSet<>();
        offer(datacenter, table.endpoints(), selector, seen);
        table.remote().forEach((other, endpoints) -> {
            if (split.containsKey(other)) {
                offer(other, endpoints, selector, seen);
            }
        });
    }

    public ClientClass classOf(String nodeId, String zone) {
        return EVERYONE;
    }

    /** A datacenter with no endpoints leaves its share to the rest; if they have none, to those that were at 0%. */
    public Assignment assign(ClientClass clients) {
        boolean anyShare = serving.keySet().stream().anyMatch(datacenter -> split.getOrDefault(datacenter, 0.0) > 0);
        Map<String, Double> shares = new LinkedHashMap<>();
        serving.keySet()
                .forEach(datacenter -> shares.put(datacenter, anyShare ? split.getOrDefault(datacenter, 0.0) : 1));
        shares.values().removeIf(share -> share == 0);
        double total = shares.values().stream().mapToDouble(Double::doubleValue).sum();
        List<Target> targets = new ArrayList<>();
        shares.forEach((datacenter, share) -> {
            List<Endpoint> endpoints = serving.getOrDefault(datacenter, List.of());
            long own = endpoints.stream().mapToLong(Endpoint::weight).sum();
            double scale = shares.size() == 1 ? 1 : TOTAL_WEIGHT * share / total / (double) own;
            endpoints.forEach(endpoint -> targets.add(new Target(
                    endpoint, datacenter, (int) Math.max(1, Math.round(endpoint.weight() * scale)))));
        });
        return new Assignment(targets.isEmpty() ? List.of() : List.of(targets));
    }

    private void offer(String datacenter, List<Endpoint> endpoints, Selector selector, Set<Address> seen) {
        List<Endpoint> chosen = endpoints.stream()
                .filter(endpoint -> endpoint.weight() > 0 && selector.matches(endpoint) && seen.add(endpoint.address()))
                .toList();
        if (!chosen.isEmpty()) {
            serving.put(datacenter, chosen);
        }
    }
}
