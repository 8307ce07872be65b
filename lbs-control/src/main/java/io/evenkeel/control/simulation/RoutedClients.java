package io.evenkeel.control.simulation;

import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.control.routing.Assignment;
import io.evenkeel.control.routing.Assignment.Target;
import io.evenkeel.control.routing.ClientClass;
import io.evenkeel.control.routing.Routes;
import io.evenkeel.control.routing.Selector;
import io.evenkeel.control.routing.WeightBands;
import io.evenkeel.control.split.Split;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Clients that obey the assignments which the product's own {@link Routes} gives them. */
final class RoutedClients implements ModelClients {
    private record Client(String id, double size) {}

    private record Alike(ClientClass clients, int bandOffset) {}

    private record Rotation(ClientSettings settings, List<Address> inRotation) {
        static Rotation of(RoutingTable table) {
            return new Rotation(
                    table.clients(),
                    table.endpoints().stream()
                            .filter(endpoint -> endpoint.weight() > 0)
                            .map(Endpoint::address)
                            .toList());
        }
    }

    private final Layout layout;
    private final boolean grpc;
    private final List<List<Client>> byZone = new ArrayList<>();

    /** What turns a client's size into its share of the demand at the start. */
    private final double[] scales;

    private final double[] crowding;

    /** By zone, the total size of each class. Only a change of the rotation moves a client to another. */
    private List<Map<Alike, Double>> classes = List.of();

    private @Nullable Rotation rotation;

    RoutedClients(Scenario scenario, Layout layout, RandomGenerator random) {
        this.layout = layout;
        grpc = scenario.routing().grpc();
        List<Scenario.Zone> zones = scenario.routing().zones();
        double[] parts = zones.isEmpty()
                ? new double[] {1}
                : zones.stream().mapToDouble(Scenario.Zone::clients).toArray();
        double total = Arrays.stream(parts).sum();
        scales = new double[parts.length];
        crowding = new double[parts.length];
        Arrays.fill(crowding, 1);
        for (int zone = 0; zone < parts.length; zone++) {
            // Without subsets or bands, a zone's clients act as one.
            long count = scenario.routing().subset() == 0 && !grpc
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
        Rotation current = Rotation.of(table);
        if (!current.equals(rotation)) {
            rotation = current;
            classes = IntStream.range(0, byZone.size())
                    .mapToObj(zone -> classify(routes, zone))
                    .toList();
        }
        double[] shares = new double[layout.size()];
        double crossing = 0;
        for (int zone = 0; zone < byZone.size(); zone++) {
            String name = layout.zoneName(zone);

            for (Map.Entry<Alike, Double> clients : classes.get(zone).entrySet()) {
                Assignment sent = routes.assign(clients.getKey().clients());
                Assignment obeyed = grpc
                        ? WeightBands.obeyed(
                                sent, table.clients(), clients.getKey().bandOffset())
                        : sent;
                List<Target> targets = firstAlive(obeyed.priorities(), reachable);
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

    private Map<Alike, Double> classify(Routes routes, int zone) {
        String name = layout.zoneName(zone);
        Map<Alike, Double> sizes = new LinkedHashMap<>();
        byZone.get(zone)
                .forEach(client -> sizes.merge(
                        new Alike(
                                routes.classOf(client.id(), name),
                                grpc ? WeightBands.offsetOf(client.id(), routes) : 0),
                        client.size(),
                        Double::sum));
        return sizes;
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
