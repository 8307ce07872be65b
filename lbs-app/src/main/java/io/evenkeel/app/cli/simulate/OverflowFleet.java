package io.evenkeel.app.cli.simulate;

import io.evenkeel.api.Limits;
import io.evenkeel.api.OverflowSettings;
import io.evenkeel.api.yaml.Fields;
import io.evenkeel.api.yaml.Value;
import io.evenkeel.control.simulation.Datacenters;
import io.evenkeel.control.simulation.Scenario;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Reads a fleet file's {@code overflow}. Each receiver is like the fleet, but for its size, its own load, and that nothing befalls it. */
final class OverflowFleet {
    private static final int MAX_RECEIVERS = 8;

    private OverflowFleet() {}

    /** The fleet itself comes first. */
    static List<Datacenters.Site> read(Value value, Scenario home) {
        Fields fields = value.fields("to", "above");
        double above = fields.get("above")
                .number(OverflowSettings.LEAST_ABOVE, OverflowSettings.MOST_ABOVE)
                .orElse(OverflowSettings.DEFAULT_ABOVE);
        List<Value> to = fields.get("to")
                .required("a list of datacenters, such as [{endpoints: 100, utilization: 0.4}]")
                .list();
        if (fields.get("to").isList() && (to.isEmpty() || to.size() > MAX_RECEIVERS)) {
            fields.get("to").reject(to.size() + " datacenters", "1 to " + MAX_RECEIVERS);
        }
        List<String> names = IntStream.rangeClosed(1, to.size())
                .mapToObj(number -> "receiver " + number)
                .toList();
        List<Datacenters.Site> sites = new ArrayList<>(
                List.of(new Datacenters.Site("home", home, Optional.of(new OverflowSettings(names, above)))));
        for (int i = 0; i < to.size(); i++) {
            sites.add(new Datacenters.Site(
                    names.get(i), receiver(to.get(i).fields("endpoints", "utilization"), home), Optional.empty()));
        }
        return sites;
    }

    private static Scenario receiver(Fields fields, Scenario home) {
        Scenario.Servers servers = home.servers();
        Scenario.Clients clients = home.clients();
        return new Scenario(
                new Scenario.Servers(
                        fields.get("endpoints")
                                .integer(1, Limits.ENDPOINTS_PER_SERVICE)
                                .orElse(servers.count()),
                        servers.hardware(),
                        servers.workers(),
                        servers.byCores(),
                        servers.costs()),
                new Scenario.Clients(
                        1,
                        0,
                        fields.get("utilization").number(0.0001, 2).orElse(clients.utilization()),
                        0,
                        clients.delay(),
                        List.of(1.0)),
                home.reports(),
                home.metrics(),
                Scenario.Routing.NONE,
                List.of());
    }
}
