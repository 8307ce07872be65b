package io.evenkeel.api;

import java.util.Map;
import java.util.Set;

/**
 * One row of a routing table.
 *
 * @param weight what clients are sent; 0 exactly when the endpoint is out of rotation
 * @param proposals the weight that each strategy of the service would give, before blending and slow start
 * @param ramp how far slow start has come, from 0 to 1
 * @param provenWeight the weight that it has shown it can bear, so that no later owner takes a sick endpoint for a fast
 *     one; 0 while that is not known
 * @param instance the {@link DiscoveredEndpoint#fingerprint} of the server that was listed at the address
 * @param saidGoodbye whether its own last report took it out of rotation, whatever an operator has done
 * @param reportedLabels the names of those that came from its reports, which a list does not take away
 */
public record Endpoint(
        Address address,
        String hostname,
        String zone,
        Map<String, String> labels,
        int weight,
        State state,
        Map<String, Integer> proposals,
        double ramp,
        int provenWeight,
        int instance,
        boolean saidGoodbye,
        Set<String> reportedLabels) {

    /** The mean weight of the endpoints in rotation. */
    public static final int MEAN_WEIGHT = 10_000;

    public Endpoint {
        labels = Map.copyOf(labels);
        proposals = Map.copyOf(proposals);
        reportedLabels = Set.copyOf(reportedLabels);
        if (weight < 0 || (weight == 0) != (state == State.DRAINING)) {
            throw new InvalidValueException("weight", weight, "0 when out of rotation, and positive otherwise");
        }
    }

    /** One that has proven nothing, and of which the next owner need know no more. */
    public Endpoint(
            Address address,
            String hostname,
            String zone,
            Map<String, String> labels,
            int weight,
            State state,
            Map<String, Integer> proposals,
            double ramp) {
        this(address, hostname, zone, labels, weight, state, proposals, ramp, 0, 0, false, Set.of());
    }

    /** A warm endpoint with nothing but a weight. */
    public static Endpoint active(Address address, int weight) {
        return new Endpoint(address, "", "", Map.of(), weight, State.ACTIVE, Map.of(), 1);
    }

    public enum State {
        ACTIVE,
        /** In slow start. */
        WARMING,
        /** It reported load and has stopped. It keeps its weight. */
        SILENT,
        /** Out of rotation. */
        DRAINING
    }
}
