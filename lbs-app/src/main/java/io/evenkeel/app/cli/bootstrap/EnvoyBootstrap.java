package io.evenkeel.app.cli.bootstrap;

import static io.evenkeel.app.cli.bootstrap.JsonTemplate.json;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.evenkeel.api.HostPort;
import java.util.List;
import java.util.Optional;

/**
 * An Envoy that takes its clusters and endpoints over ADS, reports its calls, and sends each request to the service named by its Host.
 *
 * @param services what the wildcard is narrowed to; empty for every service
 */
record EnvoyBootstrap(
        XdsClient client,
        HostPort listen,
        Optional<HostPort> admin,
        boolean delta,
        List<String> services,
        List<EnvoyTcpListener> tcp) {
    /** The listener refuses this Host, or callers could reach the control plane with Envoy's credentials. */
    static final String XDS_CLUSTER = "evenkeel-xds";

    ObjectNode toJson() {
        // Envoy does not start without a cluster name on its node. Evenkeel does not read it.
        ObjectNode node = client.node().put("cluster", "envoy");
        if (!services.isEmpty()) {
            node.set("metadata", json("{\"evenkeel.services\": %s}", services));
        }
        ObjectNode evenkeel = json(
                "{\"envoy_grpc\": {\"cluster_name\": %s, \"authority\": %s}}",
                XDS_CLUSTER, client.xds().toString());
        // Without the runtime flag, a gRPC call that times out ends with UNAVAILABLE, which invites its caller to
        // repeat it.
        ObjectNode bootstrap = json(
                """
                {
                  "node": %s,
                  "dynamic_resources": {
                    "ads_config": {
                      "api_type": %s,
                      "transport_api_version": "V3",
                      "set_node_on_first_message_only": true,
                      "grpc_services": [%s]
                    },
                    "cds_config": {"ads": {}, "resource_api_version": "V3"}
                  },
                  "cluster_manager": {
                    "load_stats_config": {"api_type": "GRPC", "transport_api_version": "V3", "grpc_services": [%s]}
                  },
                  "layered_runtime": {"layers": [
                    {"name": "static", "static_layer": {"envoy.reloadable_features.grpc_timeout_returns_deadline_exceeded": true}},
                    {"name": "admin", "admin_layer": {}}
                  ]},
                  "static_resources": {"listeners": [%s], "clusters": [%s]}
                }""",
                node,
                delta ? "DELTA_GRPC" : "GRPC",
                evenkeel,
                evenkeel,
                EnvoyListener.on(listen),
                EnvoyXdsCluster.of(client));
        tcp.forEach(
                listener -> bootstrap.withArray("/static_resources/listeners").add(listener.toJson()));
        admin.ifPresent(address -> bootstrap.putObject("admin").set("address", socket(address)));
        return bootstrap;
    }

    static ObjectNode socket(HostPort address) {
        return json("{\"socket_address\": {\"address\": %s, \"port_value\": %s}}", address.host(), address.port());
    }
}
