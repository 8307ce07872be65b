package io.evenkeel.control.routing;

import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.control.routing.Assignment.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Tables to route by, and the questions that tests ask of the result. Zones go by number. */
final class Fleets {
    static final String SERVICE = "checkout";
    static final String HOME = "east";

    private Fleets() {}

    /** A subset of 0 is none. */
    static ClientSettings settings(int subset, boolean zoneAffinity) {
        ClientSettings usual = ClientSettings.DEFAULTS;
        OptionalInt size = subset == 0 ? OptionalInt.empty() : OptionalInt.of(subset);
        return new ClientSettings(
                usual.picker(), size, zoneAffinity, usual.datacenters(), usual.level(), usual.cluster());
    }

    static String zone(int number) {
        return "zone-" + number;
    }

    static Address address(Random random) {
        return Address.parse("10.%d.%d.%d:%d"
                .formatted(random.nextInt(256), random.nextInt(256), random.nextInt(256), random.nextInt(1, 65_536)));
    }

    static Endpoint endpoint(Address address, String zone, int weight, Map<String, String> labels) {
        Endpoint.State state = weight == 0 ? Endpoint.State.DRAINING : Endpoint.State.ACTIVE;
        return new Endpoint(address, "", zone, labels, weight, state, Map.of(), 1);
    }

    static Endpoint weighing(Endpoint endpoint, int weight) {
        return endpoint(endpoint.address(), endpoint.zone(), weight, endpoint.labels());
    }

    /** Endpoints of equal weight, this many in each zone. */
    static List<Endpoint> fleet(Random random, int... sizes) {
        List<Endpoint> fleet = new ArrayList<>();
        for (int zone = 0; zone < sizes.length; zone++) {
            for (int i = 0; i < sizes[zone]; i++) {
                fleet.add(endpoint(address(random), zone(zone), Endpoint.MEAN_WEIGHT, Map.of()));
            }
        }
        return fleet;
    }

    static Routes routes(ClientSettings settings, List<Endpoint> fleet) {
        return routes(settings, fleet, Map.of(), Map.of());
    }

    static Routes routes(
            ClientSettings settings,
            List<Endpoint> fleet,
            Map<String, Map<String, Double>> spill,
            Map<String, List<Endpoint>> remote) {
        RoutingTable table = new RoutingTable(SERVICE, settings, fleet, spill, remote, Set.of(), false);
        return new Routes(table, HOME, new Selector(SERVICE, Map.of()));
    }

    static Assignment assign(Routes routes, String nodeId, String zone) {
        return routes.assign(routes.classOf(nodeId, zone));
    }

    static List<Target> targets(Assignment assignment) {
        return assignment.priorities().stream().flatMap(List::stream).toList();
    }

    static Set<Address> addresses(Assignment assignment) {
        return targets(assignment).stream()
                .map(target -> target.endpoint().address())
                .collect(Collectors.toSet());
    }

    /** The fraction of traffic that these targets get, while all endpoints are alive. */
    static double share(Assignment assignment, Predicate<Target> counted) {
        List<Target> first = assignment.priorities().get(0);
        return first.stream().filter(counted).mapToDouble(Target::weight).sum()
                / first.stream().mapToDouble(Target::weight).sum();
    }

    static Predicate<Target> in(String zone) {
        return target ->
                target.datacenter().equals(HOME) && target.endpoint().zone().equals(zone);
    }
}
