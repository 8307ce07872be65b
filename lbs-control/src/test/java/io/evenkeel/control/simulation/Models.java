package io.evenkeel.control.simulation;

import io.evenkeel.api.Metric;
import io.evenkeel.control.simulation.Scenario.Clients;
import io.evenkeel.control.simulation.Scenario.Costs;
import io.evenkeel.control.simulation.Scenario.Event;
import io.evenkeel.control.simulation.Scenario.Reports;
import io.evenkeel.control.simulation.Scenario.Routing;
import io.evenkeel.control.simulation.Scenario.Servers;
import java.util.List;
import java.util.Set;

/** The parts of a scenario, with the usual values for what few tests vary. */
final class Models {
    private Models() {}

    static Scenario scenario(
            Servers servers, Clients clients, Reports reports, Set<Metric> metrics, List<Event> events) {
        return new Scenario(servers, clients, reports, metrics, Routing.NONE, events);
    }

    static Scenario scenario(
            Servers servers,
            Clients clients,
            Reports reports,
            Set<Metric> metrics,
            Routing routing,
            List<Event> events) {
        return new Scenario(servers, clients, reports, metrics, routing, events);
    }

    static Servers servers(int count, List<Double> hardware, int workers, boolean byCores, double background) {
        return new Servers(count, hardware, workers, byCores, new Costs(0, background, 0.1, 1, 1));
    }

    static Clients clients(int count, int subset, double utilization, double swing, int delay) {
        return new Clients(count, subset, utilization, swing, delay, List.of(1.0));
    }

    static Reports reports(double noise, int every, double lag) {
        return reports(noise, every, lag, true);
    }

    static Reports reports(double noise, int every, double lag, boolean requests) {
        return new Reports(noise, 0.7, every, lag, true, requests, requests);
    }

    static Routing routing(int subset, boolean zoneAffinity, List<Scenario.Zone> zones) {
        return new Routing(subset, zoneAffinity, zones, List.of(), false);
    }
}
