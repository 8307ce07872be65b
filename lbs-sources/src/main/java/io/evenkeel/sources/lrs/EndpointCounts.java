package io.evenkeel.sources.lrs;

import static io.evenkeel.sources.lrs.CallSums.count;

import io.envoyproxy.envoy.config.core.v3.SocketAddress;
import io.envoyproxy.envoy.config.endpoint.v3.ClusterStats;
import io.envoyproxy.envoy.config.endpoint.v3.UpstreamEndpointStats;
import io.envoyproxy.envoy.config.endpoint.v3.UpstreamLocalityStats;
import java.util.ArrayList;
import java.util.List;

/**
 * One endpoint's row in one load report.
 *
 * @param open one instant's count; the rest are counted since the last report
 */
record EndpointCounts(String address, double issued, double succeeded, double errors, double open) {
    /** Of an IPv6 address with a port, rounded up. */
    private static final int MAX_ADDRESS = 64;

    /** Envoy counts by endpoint. gRPC counts by locality, and is given one for each endpoint, named by its address. */
    static List<EndpointCounts> of(ClusterStats cluster) {
        List<EndpointCounts> rows = new ArrayList<>();
        for (UpstreamLocalityStats locality : cluster.getUpstreamLocalityStatsList()) {
            for (UpstreamEndpointStats endpoint : locality.getUpstreamEndpointStatsList()) {
                SocketAddress socket = endpoint.getAddress().getSocketAddress();
                String ip = socket.getAddress();
                rows.add(new EndpointCounts(
                        (ip.contains(":") ? "[" + ip + "]" : ip) + ":" + socket.getPortValue(),
                        count((double) endpoint.getTotalIssuedRequests()),
                        count((double) endpoint.getTotalSuccessfulRequests()),
                        count((double) endpoint.getTotalErrorRequests()),
                        count((double) endpoint.getTotalRequestsInProgress())));
            }
            if (locality.getUpstreamEndpointStatsCount() == 0) {
                rows.add(new EndpointCounts(
                        locality.getLocality().getSubZone(),
                        count((double) locality.getTotalIssuedRequests()),
                        count((double) locality.getTotalSuccessfulRequests()),
                        count((double) locality.getTotalErrorRequests()),
                        count((double) locality.getTotalRequestsInProgress())));
            }
        }
        rows.removeIf(row -> row.address.isEmpty()
                || row.address.length() > MAX_ADDRESS
                || row.issued + row.succeeded + row.errors + row.open == 0);
        return rows;
    }
}
