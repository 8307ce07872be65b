package io.evenkeel.core.xds;

import com.google.protobuf.ByteString;
import com.google.protobuf.Struct;
import com.google.protobuf.UInt32Value;
import com.google.protobuf.Value;
import io.envoyproxy.envoy.config.core.v3.Address;
import io.envoyproxy.envoy.config.core.v3.Locality;
import io.envoyproxy.envoy.config.core.v3.SocketAddress;
import io.envoyproxy.envoy.config.endpoint.v3.ClusterLoadAssignment;
import io.envoyproxy.envoy.config.endpoint.v3.LbEndpoint;
import io.envoyproxy.envoy.config.endpoint.v3.LocalityLbEndpoints;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Endpoint;
import io.evenkeel.control.routing.Assignment;
import io.evenkeel.control.routing.Assignment.Target;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Builds the resource that lists a client's endpoints. A locality always weighs the sum of its endpoints, so it does not matter which
 * of the two weights a client obeys.
 */
public final class Assignments {
    /** Where Envoy's subset balancer and its filters look for an endpoint's labels. */
    public static final String LABELS_KEY = "envoy.lb";

    private Assignments() {}

    static ClusterLoadAssignment of(
            String name, Assignment assignment, ClientSettings settings, ClientNode.ClientKind kind, int bandOffset) {
        if (assignment.priorities().isEmpty()) {
            return empty(name, kind);
        }
        ClusterLoadAssignment.Builder result =
                ClusterLoadAssignment.newBuilder().setClusterName(name);
        Assignment weighed = Hashing.weigh(assignment, settings, kind);
        Localities grouping = new Localities(weighed, settings, kind, bandOffset);
        for (int priority = 0; priority < weighed.priorities().size(); priority++) {
            Map<Localities.Name, List<Target>> localities = weighed.priorities().get(priority).stream()
                    .collect(Collectors.groupingBy(grouping::of, LinkedHashMap::new, Collectors.toList()));
            for (Map.Entry<Localities.Name, List<Target>> members : localities.entrySet()) {
                LocalityLbEndpoints.Builder locality = LocalityLbEndpoints.newBuilder()
                        .setLocality(members.getKey().toProto())
                        .setPriority(priority);
                int weight = 0;
                for (Target target : members.getValue()) {
                    locality.addLbEndpoints(row(target, grouping.weightWithin(target), kind));
                    weight += target.weight();
                }
                result.addEndpoints(locality.setLoadBalancingWeight(UInt32Value.of(weight)));
            }
        }
        return result.build();
    }

    /**
     * grpc-java takes an assignment with no endpoints for an error, and goes on calling those that it has. So it is given one
     * on port 0 of its own machine, where nothing can listen.
     */
    static ClusterLoadAssignment empty(String name, ClientNode.ClientKind kind) {
        ClusterLoadAssignment.Builder result =
                ClusterLoadAssignment.newBuilder().setClusterName(name);
        if (kind == ClientNode.ClientKind.GRPC_JAVA) {
            result.addEndpointsBuilder()
                    .setLocality(Locality.newBuilder().setSubZone("no endpoints"))
                    .setLoadBalancingWeight(UInt32Value.of(1))
                    .addLbEndpointsBuilder()
                    .getEndpointBuilder()
                    .getAddressBuilder()
                    .setSocketAddress(
                            SocketAddress.newBuilder().setAddress("127.0.0.1").setPortValue(0));
        }
        return result.build();
    }

    /** Each priority's addresses, in order. Localities are left out, since a band follows its endpoints' weights. */
    static ByteString withoutWeights(Assignment assignment) {
        return ByteString.copyFromUtf8(assignment.priorities().stream()
                .map(targets -> targets.stream()
                        .map(target -> target.endpoint().address())
                        .sorted()
                        .toList())
                .toList()
                .toString());
    }

    private static LbEndpoint row(Target target, int weight, ClientNode.ClientKind kind) {
        Endpoint endpoint = target.endpoint();
        LbEndpoint.Builder row = LbEndpoint.newBuilder().setLoadBalancingWeight(UInt32Value.of(weight));
        // Nested builders would each track their parent, at a cost for every row.
        SocketAddress.Builder socket = SocketAddress.newBuilder()
                .setAddress(endpoint.address().ip())
                .setPortValue(endpoint.address().port());
        row.setEndpoint(io.envoyproxy.envoy.config.endpoint.v3.Endpoint.newBuilder()
                .setAddress(Address.newBuilder().setSocketAddress(socket)));
        if ((kind == ClientNode.ClientKind.ENVOY || kind == ClientNode.ClientKind.PEER)
                && !endpoint.labels().isEmpty()) {
            // In order, so that every worker makes the same bytes.
            Struct.Builder labels = Struct.newBuilder();
            new TreeMap<>(endpoint.labels())
                    .forEach((key, value) -> labels.putFields(
                            key, Value.newBuilder().setStringValue(value).build()));
            row.getMetadataBuilder().putFilterMetadata(LABELS_KEY, labels.build());
        }
        return row.build();
    }
}
