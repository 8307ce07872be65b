package io.evenkeel.core.xds;

import com.google.protobuf.Struct;
import com.google.protobuf.UInt32Value;
import com.google.protobuf.Value;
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

/**
 * Puts an assignment's weights where each kind of client looks for them. A locality always weighs the sum of its
 * endpoints, so the shares are the same whichever of the two a client obeys; what differs is how endpoints are grouped.
 */
public final class Assignments {
    /** Where Envoy's subset balancer and its filters look for an endpoint's labels. */
    public static final String LABELS_KEY = "envoy.lb";

    private Assignments() {}

    static ClusterLoadAssignment of(
            String name, Assignment assignment, ClientSettings settings, ClientNode.ClientKind kind) {
        if (assignment.priorities().isEmpty()) {
            return empty(name, kind);
        }
        ClusterLoadAssignment.Builder result =
                ClusterLoadAssignment.newBuilder().setClusterName(name);
        List<List<Target>> priorities =
                Hashing.weigh(assignment, settings, kind).priorities();
        // gRPC's ring multiplies the two weights, and each endpoint is a locality there.
        boolean squared = kind.isGrpc() && Hashing.of(settings, kind).isPresent();
        for (int priority = 0; priority < priorities.size(); priority++) {
            Map<Locality, LocalityLbEndpoints.Builder> localities = new LinkedHashMap<>();
            for (Target target : priorities.get(priority)) {
                LocalityLbEndpoints.Builder locality = localities.computeIfAbsent(
                        locality(target, settings, kind),
                        key -> LocalityLbEndpoints.newBuilder().setLocality(key));
                locality.setPriority(priority)
                        .addLbEndpoints(row(target, squared ? 1 : target.weight(), kind))
                        .setLoadBalancingWeight(
                                UInt32Value.of(locality.getLoadBalancingWeight().getValue() + target.weight()));
            }
            localities.values().forEach(result::addEndpoints);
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

    static ClusterLoadAssignment withoutWeights(ClusterLoadAssignment assignment) {
        ClusterLoadAssignment.Builder weightless = assignment.toBuilder();
        for (LocalityLbEndpoints.Builder locality : weightless.getEndpointsBuilderList()) {
            locality.clearLoadBalancingWeight();
            locality.getLbEndpointsBuilderList().forEach(LbEndpoint.Builder::clearLoadBalancingWeight);
        }
        return weightless.build();
    }

    private static Locality locality(Target target, ClientSettings settings, ClientNode.ClientKind kind) {
        Endpoint endpoint = target.endpoint();
        Locality.Builder locality =
                Locality.newBuilder().setRegion(target.datacenter()).setZone(endpoint.zone());
        boolean byLoad = kind.isGrpc()
                ? Clusters.grpcPicksByLoad(settings) && endpoint.state() != Endpoint.State.WARMING
                : kind == ClientNode.ClientKind.ENVOY && Clusters.envoyPicksLocalityFirst(settings);
        if (byLoad) {
            // Least request works within a locality, so localities are as large as the weights allow.
            String side = settings.sideOf(endpoint.labels());
            locality.setSubZone(side.isEmpty() ? "" : "side " + side);
            return (settings.zoneAffinity() ? locality : locality.clearZone()).build();
        }
        if (!kind.isGrpc() && kind != ClientNode.ClientKind.ARMERIA) {
            return locality.build();
        }
        // Stock gRPC ignores endpoint weights and obeys locality weights. The address names the locality, which lets
        // the client keep its connection when weights change.
        return locality.setSubZone(endpoint.address().toString()).build();
    }

    private static LbEndpoint row(Target target, int weight, ClientNode.ClientKind kind) {
        Endpoint endpoint = target.endpoint();
        LbEndpoint.Builder row = LbEndpoint.newBuilder().setLoadBalancingWeight(UInt32Value.of(weight));
        row.getEndpointBuilder()
                .getAddressBuilder()
                .setSocketAddress(SocketAddress.newBuilder()
                        .setAddress(endpoint.address().ip())
                        .setPortValue(endpoint.address().port()));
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
