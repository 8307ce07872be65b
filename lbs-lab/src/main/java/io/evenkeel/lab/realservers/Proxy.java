package io.evenkeel.lab.realservers;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import java.util.HashMap;
import java.util.Map;

/** The Envoy in front of both fleets. It runs what {@code evenkeel bootstrap envoy} prints, with one cluster added, and reports no calls: the law is to have CPU alone. */
final class Proxy {
    private final Envoy envoy;

    Proxy(Lab lab, HostPort xds, JsonNode addedCluster) {
        envoy = Envoy.launch(lab, xds, printed -> {
                    ObjectNode bootstrap = withoutLoadReports(printed);
                    ((ArrayNode) bootstrap.at("/static_resources/clusters")).add(addedCluster);
                    return bootstrap.toString();
                })
                .awaitReady();
    }

    static ObjectNode withoutLoadReports(String bootstrap) {
        return ((ObjectNode) Http.json(bootstrap)).without("cluster_manager");
    }

    HostPort listener() {
        return address(envoy.admin("/listeners?format=json").at("/listener_statuses/0/local_address"));
    }

    /** The requests sent to each endpoint that the cluster now has, answered or not, since the endpoint last joined. */
    Map<HostPort, Long> requests(String cluster) {
        Map<HostPort, Long> requests = new HashMap<>();
        for (JsonNode status : envoy.admin("/clusters?format=json").path("cluster_statuses")) {
            if (status.path("name").asText().equals(cluster)) {
                status.path("host_statuses").forEach(host -> requests.put(address(host.path("address")), sent(host)));
            }
        }
        return requests;
    }

    private static long sent(JsonNode host) {
        for (JsonNode stat : host.path("stats")) {
            if (stat.path("name").asText().equals("rq_total")) {
                return stat.path("value").asLong();
            }
        }
        throw new IllegalStateException("no rq_total in " + host);
    }

    private static HostPort address(JsonNode address) {
        JsonNode socket = address.path("socket_address");
        return new HostPort(
                socket.path("address").asText(), socket.path("port_value").asInt());
    }
}
