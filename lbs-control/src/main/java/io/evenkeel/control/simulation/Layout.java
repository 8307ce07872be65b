package io.evenkeel.control.simulation;

import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The address, host, zone and shard of each endpoint of a model fleet, by its number. A deploy changes only the port. */
final class Layout {
    private static final int FIRST_PORT = 8080;

    private final List<Address> addresses = new ArrayList<>();
    private final List<String> hosts = new ArrayList<>();
    private final Map<Address, Integer> numbers = new HashMap<>();
    private final String[] zones;
    private final boolean zoned;
    private final int shards;

    Layout(int count, Scenario.Routing routing) {
        for (int i = 0; i < count; i++) {
            addresses.add(Address.parse("10." + (i >> 16) + "." + (i >> 8 & 255) + "." + (i & 255) + ":" + FIRST_PORT));
            numbers.put(addresses.get(i), i);
            hosts.add("host-" + i);
        }
        shards = Math.max(1, routing.shards().size());
        List<Scenario.Zone> parts = routing.zones();
        zoned = !parts.isEmpty();
        zones = new String[count];
        Arrays.fill(zones, "");
        double total = parts.stream().mapToDouble(Scenario.Zone::endpoints).sum();
        double before = 0;
        for (int zone = 0; zone < parts.size(); zone++) {
            Arrays.fill(zones, (int) Math.round(count * before / total), count, zoneName(zone));
            before += parts.get(zone).endpoints();
        }
    }

    int size() {
        return zones.length;
    }

    Address address(int endpoint) {
        return addresses.get(endpoint);
    }

    /** Gives it a new address. Requests for the old one still reach it. */
    void move(int endpoint) {
        Address old = addresses.get(endpoint);
        addresses.set(endpoint, Address.parse(old.ip() + ":" + (old.port() + 1)));
        numbers.put(addresses.get(endpoint), endpoint);
    }

    /** Gives it a new host too. */
    void replace(int endpoint) {
        move(endpoint);
        hosts.set(endpoint, "host-" + endpoint + "-" + address(endpoint).port());
    }

    String host(int endpoint) {
        return hosts.get(endpoint);
    }

    int shardOf(int endpoint) {
        return (int) ((long) endpoint * shards / size());
    }

    String zoneOf(int endpoint) {
        return zones[endpoint];
    }

    String zoneName(int zone) {
        return zoned ? "zone-" + zone : "";
    }

    int number(Endpoint endpoint) {
        return numbers.getOrDefault(endpoint.address(), -1);
    }

    /** 0 for those that the table lacks. */
    double[] weights(RoutingTable table) {
        double[] weights = new double[size()];
        table.endpoints().forEach(endpoint -> weights[number(endpoint)] += endpoint.weight());
        return weights;
    }
}
