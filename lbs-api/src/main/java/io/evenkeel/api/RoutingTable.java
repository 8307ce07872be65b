package io.evenkeel.api;

import java.util.Comparator;
import java.util.List;

/**
 * What a service's owner publishes: everything that any worker needs to serve the service's clients, and that the next
 * owner needs to carry on. Its version is the routing DB's revision of it.
 *
 * @param endpoints in order of address, each address once
 */
public record RoutingTable(String service, ClientSettings clients, List<Endpoint> endpoints) {
    public RoutingTable {
        Names.requireName("service", service);
        endpoints = endpoints.stream()
                .sorted(Comparator.comparing(Endpoint::address))
                .toList();
        for (int i = 1; i < endpoints.size(); i++) {
            if (endpoints.get(i).address().equals(endpoints.get(i - 1).address())) {
                throw new InvalidValueException("endpoints", endpoints.get(i).address(), "each address once");
            }
        }
    }
}
