package io.evenkeel.core.xds;

import com.google.protobuf.UInt32Value;
import io.envoyproxy.envoy.config.core.v3.Locality;
import io.envoyproxy.envoy.config.core.v3.SocketAddress;
import io.envoyproxy.envoy.config.endpoint.v3.ClusterLoadAssignment;
import io.envoyproxy.envoy.config.endpoint.v3.LbEndpoint;
import io.envoyproxy.envoy.config.endpoint.v3.LocalityLbEndpoints;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.RoutingTable;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Puts a routing table's weights where each kind of client looks for them. */
final class Assignments {
    private Assignments() {}

    static ClusterLoadAssignment of(RoutingTable table, Client.Kind kind) {
        List<Endpoint> serving = table.endpoints().stream()
                .filter(endpoint -> endpoint.weight() > 0)
                .toList();
        return ClusterLoadAssignment.newBuilder()
                .setClusterName(table.service())
                .addAllEndpoints(kind == Client.Kind.ENVOY ? localityPerZone(serving) : localityPerEndpoint(serving))
                .build();
    }

    static ClusterLoadAssignment withoutWeights(ClusterLoadAssignment assignment) {
        ClusterLoadAssignment.Builder outline = assignment.toBuilder();
        for (LocalityLbEndpoints.Builder locality : outline.getEndpointsBuilderList()) {
            locality.clearLoadBalancingWeight();
            locality.getLbEndpointsBuilderList().forEach(LbEndpoint.Builder::clearLoadBalancingWeight);
        }
        return outline.build();
    }

    /** Envoy obeys endpoint weights. A zone weighs their sum, so shares also hold in a cluster that weighs localities. */
    private static List<LocalityLbEndpoints> localityPerZone(List<Endpoint> endpoints) {
        Map<String, List<Endpoint>> zones =
                endpoints.stream().collect(Collectors.groupingBy(Endpoint::zone, TreeMap::new, Collectors.toList()));
        return zones.entrySet().stream()
                .map(zone -> locality(Locality.newBuilder().setZone(zone.getKey()), zone.getValue()))
                .toList();
    }

    /**
     * Stock gRPC ignores endpoint weights and obeys locality weights. The address names the locality, which lets the
     * client keep its connection when weights change.
     */
    private static List<LocalityLbEndpoints> localityPerEndpoint(List<Endpoint> endpoints) {
        return endpoints.stream()
                .map(endpoint -> locality(
                        Locality.newBuilder()
                                .setZone(endpoint.zone())
                                .setSubZone(endpoint.address().toString()),
                        List.of(endpoint)))
                .toList();
    }

    private static LocalityLbEndpoints locality(Locality.Builder name, List<Endpoint> endpoints) {
        LocalityLbEndpoints.Builder locality = LocalityLbEndpoints.newBuilder().setLocality(name);
        int total = 0;
        for (Endpoint endpoint : endpoints) {
            LbEndpoint.Builder row =
                    locality.addLbEndpointsBuilder().setLoadBalancingWeight(UInt32Value.of(endpoint.weight()));
            row.getEndpointBuilder()
                    .getAddressBuilder()
                    .setSocketAddress(SocketAddress.newBuilder()
                            .setAddress(endpoint.address().ip())
                            .setPortValue(endpoint.address().port()));
            total += endpoint.weight();
        }
        return locality.setLoadBalancingWeight(UInt32Value.of(total)).build();
    }
}
