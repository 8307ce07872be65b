package io.evenkeel.core.simulation;

import io.evenkeel.api.RoutingTable;
import io.evenkeel.core.routing.Assignment.Target;
import io.evenkeel.core.routing.ClientClass;
import io.evenkeel.core.routing.Routes;
import io.evenkeel.core.routing.Selector;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.random.RandomGenerator;

/** Clients that obey the assignments which the product's own {@link Routes} gives them. */
final class RoutedClients implements ModelClients {
    private record Client(String id, double size) {}

    private final Layout layout;
    private final List<List<Client>> byZone = new ArrayList<>();

    /** What turns a client's size into its share of the demand at the start. */
    private final double[] scales;

    private final double[] crowding;

    RoutedClients(Scenario scenario, Layout layout, RandomGenerator random) {
        this.layout = layout;
        List<Scenario.Zone> zones = scenario.routing().zones();
        double[] parts = zones.isEmpty()
                ? new double[] {1}
                : zones.stream().mapToDouble(Scenario.Zone::clients).toArray();
        double total = Arrays.stream(parts).sum();
        scales = new double[parts.length];
        crowding = new double[parts.length];
        Arrays.fill(crowding, 1);
        for (int zone = 0; zone < parts.length; zone++) {
            // Without subsets, a zone's clients act as one.
            long count = scenario.routing().subset() == 0
                    ? 1
                    : Math.round(scenario.clients().count() * parts[zone] / total);
            List<Client> clients = new ArrayList<>();
            do {
                clients.add(new Client("client-" + random.nextLong(), Math.exp(random.nextGaussian(0, SIZE_SPREAD))));
            } while (clients.size() < count);
            byZone.add(clients);
            scales[zone] = parts[zone]
                    / total
                    / clients.stream().mapToDouble(Client::size).sum();
        }
    }

    @Override
    public void crowd(int zone, double factor) {
        crowding[zone] = factor;
    }

    @Override
    public Split split(RoutingTable table, IntPredicate reachable) {
        Routes routes = new Routes(table, "local", new Selector(table.service(), Map.of()));
        double[] shares = new double[layout.size()];
        double crossing = 0;
        for (int zone = 0; zone < byZone.size(); zone++) {
            String name = layout.zoneName(zone);
            Map<ClientClass, Double> classes = new LinkedHashMap<>();
            for (Client client : byZone.get(zone)) {
                classes.merge(routes.classOf(client.id(), name), client.size(), Double::sum);
            }
            for (Map.Entry<ClientClass, Double> clients : classes.entrySet()) {
                List<Target> targets =
                        firstAlive(routes.assign(clients.getKey()).priorities(), reachable);
                double perWeight = crowding[zone]
                        * scales[zone]
                        * clients.getValue()
                        / targets.stream().mapToDouble(Target::weight).sum();
                for (Target target : targets) {
                    shares[layout.number(target.endpoint())] += perWeight * target.weight();
                    crossing += target.endpoint().zone().equals(name) ? 0 : perWeight * target.weight();
                }
            }
        }
        return new Split(shares, crossing > 0 ? crossing / Arrays.stream(shares).sum() : 0);
    }

    private List<Target> firstAlive(List<List<Target>> priorities, IntPredicate reachable) {
        for (List<Target> priority : priorities) {
            List<Target> alive = priority.stream()
                    .filter(target -> reachable.test(layout.number(target.endpoint())))
                    .toList();
            if (!alive.isEmpty()) {
                return alive;
            }
        }
        return List.of();
    }
}
