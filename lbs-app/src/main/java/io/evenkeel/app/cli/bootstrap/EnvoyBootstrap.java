package io.evenkeel.app.cli.bootstrap;

import static io.evenkeel.app.cli.bootstrap.JsonTemplate.json;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.evenkeel.api.HostPort;
import java.util.List;
import java.util.Optional;

/**
 * An Envoy that takes its clusters and endpoints over ADS, and sends each request to the service named by its Host.
 *
 * @param services what the wildcard is narrowed to; empty for every service
 */
record EnvoyBootstrap(
        XdsClient client, HostPort listen, Optional<HostPort> admin, boolean delta, List<String> services) {
    /** The listener refuses this Host, or callers could reach the control plane with Envoy's credentials. */
    static final String XDS_CLUSTER = "evenkeel-xds";

    private static final String TOKEN_SECRET = "evenkeel_token";

    ObjectNode toJson() {
        // Envoy does not start without a cluster name on its node. Evenkeel does not read it.
        ObjectNode node = client.node().put("cluster", "envoy");
        if (!services.isEmpty()) {
            node.set("metadata", json("{\"evenkeel.services\": %s}", services));
        }
        ObjectNode bootstrap = json(
                """
                {
                  "node": %s,
                  "dynamic_resources": {
                    "ads_config": {
                      "api_type": %s,
                      "transport_api_version": "V3",
                      "set_node_on_first_message_only": true,
                      "grpc_services": [{"envoy_grpc": {"cluster_name": %s, "authority": %s}}]
                    },
                    "cds_config": {"ads": {}, "resource_api_version": "V3"}
                  },
                  "static_resources": {"listeners": [%s], "clusters": [%s]}
                }""",
                node, delta ? "DELTA_GRPC" : "GRPC", XDS_CLUSTER, client.xds().toString(), listener(), xdsCluster());
        client.tokenFile()
                .ifPresent(
                        file -> bootstrap.withArray("/static_resources/secrets").add(json("""
                        {"name": %s, "generic_secret": {"secret": {"filename": %s}}}""", TOKEN_SECRET, file)));
        admin.ifPresent(address -> bootstrap.putObject("admin").set("address", socket(address)));
        return bootstrap;
    }

    private ObjectNode listener() {
        return json("""
                {
                  "name": "services",
                  "address": %s,
                  "filter_chains": [{"filters": [{
                    "name": "envoy.filters.network.http_connection_manager",
                    "typed_config": {
                      "@type": "type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager",
                      "stat_prefix": "services",
                      "strip_any_host_port": true,
                      "route_config": {"virtual_hosts": [{"name": "services", "domains": ["*"], "routes": [%s]}]},
                      "http_filters": [{
                        "name": "envoy.filters.http.router",
                        "typed_config": {"@type": "type.googleapis.com/envoy.extensions.filters.http.router.v3.Router"}
                      }]
                    }
                  }]}]
                }""", socket(listen), route());
    }

    /**
     * Only requests that no endpoint has seen are retried, which is safe for any method. The caller's own deadline is the
     * only one: Envoy's default of 15 s would cut every gRPC stream short.
     */
    private static ObjectNode route() {
        return json("""
                {
                  "match": {
                    "prefix": "/",
                    "headers": [{"name": ":authority", "string_match": {"exact": %s}, "invert_match": true}]
                  },
                  "route": {
                    "cluster_header": ":authority",
                    "timeout": "0s",
                    "max_stream_duration": {"grpc_timeout_header_max": "0s"},
                    "retry_policy": {
                      "retry_on": "connect-failure,refused-stream",
                      "num_retries": 3,
                      "host_selection_retry_max_attempts": 5,
                      "retry_host_predicate": [{
                        "name": "envoy.retry_host_predicates.previous_hosts",
                        "typed_config": {
                          "@type": "type.googleapis.com/envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate"
                        }
                      }]
                    }
                  }
                }""", XDS_CLUSTER);
    }

    private ObjectNode xdsCluster() {
        // Pings find a control plane that vanished without closing. It permits one every 10 s.
        ObjectNode http = json("""
                {
                  "@type": "type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions",
                  "explicit_http_config": {
                    "http2_protocol_options": {"connection_keepalive": {"interval": "30s", "timeout": "10s"}}
                  }
                }""");
        if (client.tokenFile().isPresent()) {
            http.setAll(tokenFilters());
        }
        ObjectNode cluster = json("""
                {
                  "name": %s,
                  "connect_timeout": "5s",
                  "load_assignment": {"cluster_name": %1$s, "endpoints": [{"lb_endpoints": [{"endpoint": {"address": %2$s}}]}]},
                  "typed_extension_protocol_options": {"envoy.extensions.upstreams.http.v3.HttpProtocolOptions": %3$s}
                }""", XDS_CLUSTER, socket(client.xds()), http);
        if (client.xds().literal().isEmpty()) {
            // Envoy would otherwise use IPv6 alone for a name that has both kinds of address, such as localhost.
            cluster.put("type", "STRICT_DNS").put("dns_lookup_family", "V4_PREFERRED");
        }
        client.tls().ifPresent(tls -> cluster.set("transport_socket", transportSocket(tls)));
        return cluster;
    }

    /** Envoy reads the token itself, so the bootstrap holds no secret. */
    private static ObjectNode tokenFilters() {
        return json("""
                {"http_filters": [
                  {
                    "name": "envoy.filters.http.credential_injector",
                    "typed_config": {
                      "@type": "type.googleapis.com/envoy.extensions.filters.http.credential_injector.v3.CredentialInjector",
                      "credential": {
                        "name": "envoy.http.injected_credentials.generic",
                        "typed_config": {
                          "@type": "type.googleapis.com/envoy.extensions.http.injected_credentials.generic.v3.Generic",
                          "credential": {"name": %s},
                          "header_value_prefix": "Bearer "
                        }
                      }
                    }
                  },
                  {
                    "name": "envoy.filters.http.upstream_codec",
                    "typed_config": {
                      "@type": "type.googleapis.com/envoy.extensions.filters.http.upstream_codec.v3.UpstreamCodec"
                    }
                  }
                ]}""", TOKEN_SECRET);
    }

    /** Unless it is told the name to expect, Envoy accepts any certificate that the authority signed. */
    private ObjectNode transportSocket(XdsClient.Tls tls) {
        boolean named = client.xds().literal().isEmpty();
        ObjectNode context = json(
                """
                {
                  "@type": "type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext",
                  "common_tls_context": {
                    "alpn_protocols": ["h2"],
                    "tls_params": {"tls_maximum_protocol_version": "TLSv1_3"},
                    "validation_context": {
                      "trusted_ca": {"filename": %s},
                      "match_typed_subject_alt_names": [{"san_type": %s, "matcher": {"exact": %s}}]
                    }
                  }
                }""", tls.caFile(), named ? "DNS" : "IP_ADDRESS", client.xds().host());
        if (named) {
            context.put("sni", client.xds().host());
        }
        tls.identity()
                .ifPresent(identity -> context.withArray("/common_tls_context/tls_certificates")
                        .add(json("""
                        {"certificate_chain": {"filename": %s}, "private_key": {"filename": %s}}""", identity.certificateFile(), identity.keyFile())));
        return json("{\"name\": \"envoy.transport_sockets.tls\", \"typed_config\": %s}", context);
    }

    static ObjectNode socket(HostPort address) {
        return json("{\"socket_address\": {\"address\": %s, \"port_value\": %s}}", address.host(), address.port());
    }
}
