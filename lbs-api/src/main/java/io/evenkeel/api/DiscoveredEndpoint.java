package io.evenkeel.api;

import java.util.Map;

/**
 * An endpoint that discovery has found.
 *
 * @param hostname empty to take it from the endpoint's reports; so is {@code zone}
 * @param weight read by the {@code static} strategy
 * @param node the machine that it runs on, where {@code hostname} names something else, such as a pod; or empty
 * @param instance changes when another server takes the address, as a pod's UID does; or empty
 * @param ports the numbers of its ports that have names, as a Kubernetes Service's do
 * @param cores how many it is meant to use; 0 if that is not known
 */
public record DiscoveredEndpoint(
        Address address,
        String hostname,
        String zone,
        Map<String, String> labels,
        double weight,
        String node,
        String instance,
        Map<String, Integer> ports,
        double cores) {
    public DiscoveredEndpoint {
        labels = Map.copyOf(labels);
        ports = Map.copyOf(ports);
    }

    /** One whose ports have no names, and whose size is not known. */
    public DiscoveredEndpoint(
            Address address,
            String hostname,
            String zone,
            Map<String, String> labels,
            double weight,
            String node,
            String instance) {
        this(address, hostname, zone, labels, weight, node, instance, Map.of(), 0);
    }

    /** From a list that knows nothing of machines or processes. */
    public DiscoveredEndpoint(
            Address address, String hostname, String zone, Map<String, String> labels, double weight) {
        this(address, hostname, zone, labels, weight, "", "");
    }

    public DiscoveredEndpoint withCores(double known) {
        return new DiscoveredEndpoint(address, hostname, zone, labels, weight, node, instance, ports, known);
    }

    /** Stands for {@code instance} in stored tables, where a UID would add half to each row. It is 0 only without one. */
    public int fingerprint() {
        return instance.isEmpty() ? 0 : instance.hashCode() | Integer.MIN_VALUE;
    }
}
