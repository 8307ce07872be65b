package io.evenkeel.app.cli.bootstrap;

import static io.evenkeel.app.cli.bootstrap.JsonTemplate.json;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Ascii;
import com.google.common.hash.Hashing;
import io.evenkeel.api.HostPort;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Changes where one of Envoy Gateway's clusters gets its endpoints, and leaves its policies as they are. */
record EnvoyGatewayPatch(
        String service, String namespace, String gateway, String cluster, HostPort xds, Optional<XdsClient.Tls> tls) {

    ObjectNode toJson() {
        List<ObjectNode> patches = Stream.concat(Stream.of(endpoints()), backendTls())
                .map(operation -> json("""
                        {"type": "type.googleapis.com/envoy.config.cluster.v3.Cluster", "name": %s, "operation": %s}""", cluster, operation))
                .toList();
        return json("""
                {
                  "apiVersion": "gateway.envoyproxy.io/v1alpha1",
                  "kind": "EnvoyPatchPolicy",
                  "metadata": {"name": %s, "namespace": %s},
                  "spec": {
                    "targetRef": {"group": "gateway.networking.k8s.io", "kind": "Gateway", "name": %s},
                    "type": "JSONPatch",
                    "jsonPatches": %s
                  }
                }""", name(), namespace, gateway, patches);
    }

    /** One for each cluster of each gateway, so that applying it again replaces it, and nothing else does. */
    private String name() {
        String digest = Hashing.sha256()
                .hashString(gateway + "/" + cluster, UTF_8)
                .toString()
                .substring(0, 8);
        String words = Ascii.truncate(Ascii.toLowerCase(cluster).replaceAll("[^a-z0-9]+", "-"), 45, "");
        return "evenkeel-" + words + "-" + digest;
    }

    /**
     * Envoy's own gRPC client can dial only a cluster of the bootstrap, which a policy cannot add. Google's takes an address.
     * Its pings find a control plane that vanished without closing, and by default it would back off for two minutes.
     */
    private ObjectNode endpoints() {
        ObjectNode evenkeel = json("""
                {
                  "target_uri": %s,
                  "stat_prefix": "evenkeel",
                  "channel_args": {"args": {
                    "grpc.keepalive_time_ms": {"int_value": 30000},
                    "grpc.keepalive_timeout_ms": {"int_value": 10000},
                    "grpc.http2.max_pings_without_data": {"int_value": 0},
                    "grpc.max_reconnect_backoff_ms": {"int_value": 5000},
                    "grpc.max_receive_message_length": {"int_value": 67108864}
                  }}
                }""", "dns:///" + xds);
        tls.ifPresent(files -> {
            ObjectNode credentials = evenkeel.withObject("/channel_credentials/ssl_credentials");
            credentials.putObject("root_certs").put("filename", files.caFile());
            files.identity().ifPresent(identity -> {
                credentials.putObject("cert_chain").put("filename", identity.certificateFile());
                credentials.putObject("private_key").put("filename", identity.keyFile());
            });
        });
        return json("""
                {"op": "replace", "path": "/eds_cluster_config", "value": {
                  "service_name": %s,
                  "eds_config": {
                    "resource_api_version": "V3",
                    "api_config_source": {
                      "api_type": "GRPC",
                      "transport_api_version": "V3",
                      "set_node_on_first_message_only": true,
                      "grpc_services": [{"google_grpc": %s}]
                    }
                  }
                }}""", service, evenkeel);
    }

    /**
     * Envoy Gateway applies a BackendTLSPolicy only to endpoints that it has marked, and would reach ours without checking
     * their certificates. An empty match applies it to all. A path that finds nothing is an error, so the first operation
     * gives the second something harmless to find in a cluster without TLS.
     */
    private static Stream<ObjectNode> backendTls() {
        return Stream.of(json("""
                {"op": "add", "path": "/metadata/filter_metadata/evenkeel", "value": {"transport_socket_matches": [{"match": {}}]}}"""), json("""
                {"op": "replace", "jsonPath": "$..transport_socket_matches[*].match", "value": {}}"""));
    }
}
