package io.evenkeel.control.routing;

import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Limits;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.control.routing.Assignment.Target;
import io.evenkeel.control.routing.EndpointGroup.Reach;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One version of a routing table, narrowed by a selector, as the clients of one datacenter see it. Immutable.
 *
 * <p>Which endpoints a client gets depends on membership alone, so weights and spill can change all day without costing
 * it a connection.
 */
public final class Routes {
    /** Large enough that rounding loses nothing, and well within the 32 bits that clients sum weights in. */
    private static final double TOTAL_WEIGHT = 1e9;

    /** The part of a subset that lies in other zones, to take spill, and to stand in if the client's own zone dies. */
    private static final double FAR_CLAIM = 0.4;

    /** How many endpoints the clients of one zone take from each group. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Plan(List<EndpointGroup> groups, int[] sizes) {}

    private final String home;
    private final int subset;
    private final Map<String, Map<String, Double>> spill;

    /** Only datacenters that have endpoints and get traffic, this one first. Their shares add up to 1. */
    private final Map<String, List<Endpoint>> serving = new LinkedHashMap<>();

    private final Map<String, Double> shares = new HashMap<>();

    /** The total weight of each zone here; empty without zone affinity. */
    private final Map<String, Double> zones = new HashMap<>();

    /** Empty if every client gets every endpoint. */
    private final List<Ring> rings;

    /** By the zone of a class. */
    private final Map<String, Plan> plans = new HashMap<>();

    public Routes(RoutingTable table, String datacenter, Selector selector) {
        home = datacenter;
        subset = table.clients().subset().orElse(Integer.MAX_VALUE);
        spill = table.spill();
        Map<String, Double> split = table.clients().splitFrom(datacenter);
        Set<Address> seen = new HashSet<>();
        offer(datacenter, table.endpoints(), selector, seen);
        table.remote().forEach((other, endpoints) -> {
            if (split.containsKey(other) && !other.equals(datacenter)) {
                offer(other, endpoints, selector, seen);
            }
        });
        divide(split);
        if (table.clients().zoneAffinity()) {
            serving.getOrDefault(home, List.of())
                    .forEach(endpoint -> zones.merge(endpoint.zone(), (double) endpoint.weight(), Double::sum));
        }
        if (zones.size() < 2 || zones.size() > Limits.ZONES_PER_SERVICE) {
            zones.clear();
        }
        plans.put("", plan(""));
        zones.keySet().forEach(zone -> plans.put(zone, plan(zone)));
        boolean cut = serving.values().stream().mapToInt(List::size).sum() > subset;
        rings = IntStream.range(0, cut ? Ring.COUNT : 0)
                .mapToObj(number -> new Ring(number, serving))
                .toList();
    }

    /** With subsets, a zone has up to four classes for each endpoint. Without, it has one. */
    public ClientClass classOf(String nodeId, String zone) {
        String near = zones.containsKey(zone) ? zone : "";
        if (rings.isEmpty()) {
            return new ClientClass(near, 0);
        }
        long hash = Ring.hash(nodeId);
        int ring = Math.floorMod(hash, Ring.COUNT);
        return new ClientClass(near, rings.get(ring).startFor(hash) * Ring.COUNT + ring);
    }

    /** {@code clients} must come from this object's {@link #classOf}. */
    public Assignment assign(ClientClass clients) {
        Plan plan = Objects.requireNonNull(plans.get(clients.zone()));
        List<Target> first = new ArrayList<>();
        List<Target> standby = new ArrayList<>();
        for (int i = 0; i < plan.groups().size(); i++) {
            EndpointGroup group = plan.groups().get(i);
            List<Endpoint> chosen = cut(group, plan.sizes()[i], clients);
            double share = shareOf(group.datacenter());
            if (plan.groups().size() == 1) {
                chosen.forEach(endpoint -> first.add(new Target(endpoint, group.datacenter(), endpoint.weight())));
            } else if (group.reach() == Reach.ALL) {
                spread(share, group.datacenter(), chosen, Endpoint::weight, first);
            } else if (group.reach() == Reach.NEAR) {
                spread(share * (1 - spilled(clients.zone())), home, chosen, Endpoint::weight, first);
            } else {
                spill(share, clients.zone(), chosen, first, standby);
            }
        }
        return new Assignment(
                Stream.of(first, standby).filter(targets -> !targets.isEmpty()).toList());
    }

    private void offer(String datacenter, List<Endpoint> endpoints, Selector selector, Set<Address> seen) {
        List<Endpoint> chosen = endpoints.stream()
                .filter(endpoint -> endpoint.weight() > 0 && selector.matches(endpoint) && seen.add(endpoint.address()))
                .toList();
        if (!chosen.isEmpty()) {
            serving.put(datacenter, chosen);
        }
    }

    /** A datacenter with no endpoints leaves its share to the rest; if they have none, to those that were at 0%. */
    private void divide(Map<String, Double> split) {
        double total = serving.keySet().stream()
                .mapToDouble(datacenter -> split.getOrDefault(datacenter, 0.0))
                .sum();
        for (String datacenter : serving.keySet()) {
            shares.put(datacenter, total > 0 ? split.getOrDefault(datacenter, 0.0) / total : 1.0 / serving.size());
        }
        serving.keySet().removeIf(datacenter -> shareOf(datacenter) == 0);
    }

    private double shareOf(String datacenter) {
        return shares.getOrDefault(datacenter, 0.0);
    }

    private Plan plan(String zone) {
        List<EndpointGroup> groups = new ArrayList<>();
        serving.forEach((datacenter, endpoints) -> {
            boolean zoned = datacenter.equals(home) && !zone.isEmpty();
            for (Reach reach : zoned ? List.of(Reach.NEAR, Reach.FAR) : List.of(Reach.ALL)) {
                groups.add(new EndpointGroup(
                        datacenter,
                        reach,
                        zone,
                        endpoints.stream()
                                .filter(endpoint -> reach.covers(zone, endpoint))
                                .toList()));
            }
        });
        double[] claims = groups.stream()
                .mapToDouble(group -> shareOf(group.datacenter())
                        * switch (group.reach()) {
                            case ALL -> 1;
                            case NEAR -> 1 - FAR_CLAIM;
                            case FAR -> FAR_CLAIM;
                        })
                .toArray();
        return new Plan(groups, EndpointGroup.apportion(subset, groups, claims));
    }

    private List<Endpoint> cut(EndpointGroup group, int size, ClientClass clients) {
        if (size == group.endpoints().size()) {
            return group.endpoints();
        }
        List<Endpoint> chosen =
                rings.get(clients.subset() % Ring.COUNT).cut(clients.subset() / Ring.COUNT, size, group);
        chosen.sort(Comparator.comparing(Endpoint::address));
        return chosen;
    }

    /** The fraction of a zone's traffic that leaves it. A shard may be absent from the zones that it was meant for. */
    private double spilled(String zone) {
        double fraction = 0;
        for (Map.Entry<String, Double> to : spill.getOrDefault(zone, Map.of()).entrySet()) {
            fraction += !to.getKey().equals(zone) && zones.containsKey(to.getKey()) ? to.getValue() : 0;
        }
        return Math.min(1, fraction);
    }

    /** Endpoints of other zones take what their zones are due, and stand by if that is nothing. */
    private void spill(double share, String zone, List<Endpoint> far, List<Target> first, List<Target> standby) {
        Map<String, Double> row = spill.getOrDefault(zone, Map.of());
        double spilled = spilled(zone);
        List<Endpoint> takers = new ArrayList<>();
        List<Endpoint> idle = new ArrayList<>();
        far.forEach(endpoint -> (row.getOrDefault(endpoint.zone(), 0.0) > 0 ? takers : idle).add(endpoint));
        if (takers.isEmpty() && spilled > 0) {
            // A small subset missed those zones. The ones that it has will pass the excess on by spilling in turn.
            spread(share * spilled, home, idle, Endpoint::weight, first);
            return;
        }
        spread(
                share * spilled,
                home,
                takers,
                endpoint -> row.getOrDefault(endpoint.zone(), 0.0)
                        * endpoint.weight()
                        / zones.getOrDefault(endpoint.zone(), 1.0),
                first);
        idle.forEach(endpoint -> standby.add(new Target(endpoint, home, endpoint.weight())));
    }

    private static void spread(
            double share,
            String datacenter,
            List<Endpoint> endpoints,
            ToDoubleFunction<Endpoint> weight,
            List<Target> targets) {
        double scale =
                TOTAL_WEIGHT * share / endpoints.stream().mapToDouble(weight).sum();
        for (Endpoint endpoint : endpoints) {
            targets.add(new Target(
                    endpoint, datacenter, (int) Math.max(1, Math.round(scale * weight.applyAsDouble(endpoint)))));
        }
    }
}
