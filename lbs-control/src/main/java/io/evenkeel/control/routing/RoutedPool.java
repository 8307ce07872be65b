package io.evenkeel.control.routing;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Limits;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.SplitSettings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/**
 * Endpoints that have a set share of every client's traffic: a datacenter's, or under a split one side of those.
 *
 * @param endpoints never empty
 * @param share of the whole; those of all pools add up to 1
 * @param fixedShare what it would have if nothing overflowed
 * @param zones the total weight of each; empty unless clients are to prefer their own
 * @param spill by the zone of a client, the fraction of its traffic here that goes to each zone
 */
record RoutedPool(
        String datacenter,
        String side,
        List<Endpoint> endpoints,
        double share,
        double fixedShare,
        Map<String, Double> zones,
        Map<String, Map<String, Double>> spill) {

    /** Those that get any traffic from the clients of a datacenter, its own first. */
    static List<RoutedPool> of(IndexedTable indexed, String home, Selector selector) {
        RoutingTable table = indexed.table();
        Map<String, Double> percent = table.clients().percentFrom(home);
        Map<String, List<Endpoint>> chosen = inRotation(indexed, home, percent.keySet(), selector);
        Map<String, Double> fixed = fractions(chosen.keySet(), datacenter -> percent.getOrDefault(datacenter, 0.0));
        Map<String, Double> shares = overflow(fixed, home, table.shares().overflow());
        List<RoutedPool> all = new ArrayList<>();
        chosen.forEach((datacenter, endpoints) -> {
            boolean here = datacenter.equals(home);
            Map<String, List<Endpoint>> sides = bySide(endpoints, table.clients());
            Map<String, Double> parts = fractions(
                    sides.keySet(), side -> here ? table.shares().of(side) : indexed.remoteWeight(datacenter, side));
            parts.forEach((side, part) -> {
                List<Endpoint> some = sides.getOrDefault(side, endpoints);
                all.add(new RoutedPool(
                        datacenter,
                        side,
                        some,
                        part * shares.getOrDefault(datacenter, 0.0),
                        part * fixed.getOrDefault(datacenter, 0.0),
                        here && table.clients().zoneAffinity() ? zones(some) : Map.of(),
                        table.spillOf(side)));
            });
        });
        all.removeIf(pool -> pool.share == 0);
        return all;
    }

    /** The fraction of a zone's traffic that leaves it. A shard may be absent from the zones that it was meant for. */
    double spilled(String zone) {
        double fraction = 0;
        for (Map.Entry<String, Double> to : spill.getOrDefault(zone, Map.of()).entrySet()) {
            fraction += !to.getKey().equals(zone) && zones.containsKey(to.getKey()) ? to.getValue() : 0;
        }
        return Math.min(1, fraction);
    }

    /** By datacenter, for those that have any. An address that several offer goes to the first. */
    private static Map<String, List<Endpoint>> inRotation(
            IndexedTable indexed, String home, Set<String> wanted, Selector selector) {
        Set<Address> seen = new HashSet<>();
        boolean alone = indexed.table().remote().isEmpty();
        Predicate<Endpoint> usable = endpoint -> endpoint.weight() > 0 && (alone || seen.add(endpoint.address()));
        Map<String, List<Endpoint>> chosen = new LinkedHashMap<>();
        chosen.put(home, indexed.local(selector).filter(usable).toList());
        for (String other : Sets.intersection(indexed.table().remote().keySet(), wanted)) {
            chosen.computeIfAbsent(
                    other,
                    same -> indexed.remote(other, selector).filter(usable).toList());
        }
        chosen.values().removeIf(List::isEmpty);
        return chosen;
    }

    /** What is absent leaves its share to those present. If they were all to have none, they share alike. */
    private static Map<String, Double> fractions(Set<String> present, ToDoubleFunction<String> claim) {
        double total = present.stream().mapToDouble(claim).sum();
        return Maps.toMap(present, name -> total > 0 ? claim.applyAsDouble(name) / total : 1.0 / present.size());
    }

    /** A shard that a receiver lacks stays at home. */
    private static Map<String, Double> overflow(Map<String, Double> fixed, String home, Map<String, Double> fractions) {
        Map<String, Double> shares = new HashMap<>(fixed);
        Maps.filterKeys(fractions, fixed::containsKey).forEach((receiver, fraction) -> {
            double moved = fraction * fixed.getOrDefault(home, 0.0);
            shares.merge(receiver, moved, Double::sum);
            shares.merge(home, -moved, Double::sum);
        });
        return shares;
    }

    private static Map<String, List<Endpoint>> bySide(List<Endpoint> endpoints, ClientSettings settings) {
        return settings.split().isEmpty()
                ? Map.of(SplitSettings.REST, endpoints)
                : endpoints.stream()
                        .collect(Collectors.groupingBy(
                                endpoint -> settings.sideOf(endpoint.labels()), TreeMap::new, Collectors.toList()));
    }

    private static Map<String, Double> zones(List<Endpoint> endpoints) {
        Map<String, Double> zones = endpoints.stream()
                .collect(Collectors.groupingBy(Endpoint::zone, Collectors.summingDouble(Endpoint::weight)));
        return zones.size() < 2 || zones.size() > Limits.ZONES_PER_SERVICE ? Map.of() : zones;
    }
}
