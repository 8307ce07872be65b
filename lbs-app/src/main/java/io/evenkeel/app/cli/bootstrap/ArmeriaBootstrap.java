package io.evenkeel.app.cli.bootstrap;

import static io.evenkeel.app.cli.bootstrap.JsonTemplate.json;

import com.fasterxml.jackson.databind.node.ObjectNode;

/** Armeria reads Envoy's kind of bootstrap. It sends no user agent by itself, so the node names one. */
final class ArmeriaBootstrap {
    private ArmeriaBootstrap() {}

    static ObjectNode of(XdsClient client) {
        return json(
                """
                {
                  "node": %s,
                  "dynamic_resources": {
                    "ads_config": {"api_type": "GRPC", "grpc_services": [{"envoy_grpc": {"cluster_name": %s}}]},
                    "lds_config": {"ads": {}},
                    "cds_config": {"ads": {}}
                  },
                  "static_resources": {"clusters": [{
                    "name": %2$s,
                    "type": %3$s,
                    "load_assignment": {"cluster_name": %2$s, "endpoints": [{"lb_endpoints": [{"endpoint": {"address": %4$s}}]}]}
                  }]}
                }""",
                client.node().put("user_agent_name", "armeria"),
                EnvoyBootstrap.XDS_CLUSTER,
                client.xds().literal().isPresent() ? "STATIC" : "STRICT_DNS",
                EnvoyBootstrap.socket(client.xds()));
    }
}
