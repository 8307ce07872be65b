package io.evenkeel.app.cli.bootstrap;

import static io.evenkeel.app.cli.bootstrap.JsonTemplate.json;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.io.Resources;
import io.evenkeel.api.AffinitySettings;
import io.evenkeel.api.ClusterSettings;
import io.evenkeel.api.HostPort;
import java.io.IOException;
import java.io.UncheckedIOException;

/**
 * The listener that takes callers' requests. Envoy's defaults suit the edge of a network, and refuse or cut short much that
 * a backend would have served, so most of what is here turns one of them off.
 */
final class EnvoyListener {
    /** A request can be tried on another endpoint only while Envoy holds all of its body so far. */
    private static final int MAX_RETRIED_BODY_BYTES = 16 << 20;

    /**
     * Envoy can strip a port too, but from the request itself, and backends build links and check signatures and origins by
     * their Host. A name may have capitals, so it is tried as it is first. A shard's labels keep theirs.
     */
    private static final String CLUSTER_OF_HOST = """
            function envoy_on_route(route)
              local name = route:headers():get(':authority'):gsub(':%d*$', '')
              if route:getCluster(name) then return name end
              local service, labels = name:match('^([^~]*)(.*)$')
              return service:lower():gsub('%.$', '') .. labels
            end
            """;

    /** Every Host that {@link #CLUSTER_OF_HOST} would turn into the control plane's cluster. */
    private static final String XDS_HOST = "(?i)" + EnvoyBootstrap.XDS_CLUSTER + "\\.?(:\\d*)?";

    /** Envoy refuses an upgrade that it does not know, where HTTP lets a server pass it over. RE2 has no negation. */
    private static final String NOT_WEBSOCKET = "(?i)[^w].*|.*[^t]";

    /**
     * Runs before each attempt, and refuses the third that could reach a backend, since the request may be what crashes them.
     * The router has one count for all causes, and needs more for connections that fail. An attempt that reached a backend
     * shows in the bytes sent so far, which come in a header, followed by a colon and the service's own retries.
     */
    private static final String AT_MOST_TWICE = """
            function envoy_on_request(attempt)
              local headers = attempt:headers()
              local sent = (headers:get('x-evenkeel-sent') or ''):match('^([1-9]%d*):$')
              headers:remove('x-evenkeel-sent')
              if not sent then return end
              local method = headers:get(':method')
              if method ~= 'GET' and method ~= 'HEAD' and method ~= 'OPTIONS' then return end
              local notes = attempt:streamInfo():dynamicMetadata()
              local first = notes:get('evenkeel.first_attempt')
              if not first then
                notes:set('evenkeel.first_attempt', 'sent', sent)
              elseif first.sent ~= sent then
                attempt:respond({[':status'] = '503'}, 'the connection to the backend broke twice')
              end
            end
            """;

    private EnvoyListener() {}

    /** A quiet stream stays open for as long as its two ends do, and TCP keepalive finds an end that has vanished. */
    static ObjectNode on(HostPort address) {
        return json(
                """
                {
                  "name": "services",
                  "address": %s,
                  "tcp_keepalive": {"keepalive_time": 60, "keepalive_interval": 10, "keepalive_probes": 6},
                  "filter_chains": [{"filters": [{
                    "name": "envoy.filters.network.http_connection_manager",
                    "typed_config": {
                      "@type": "type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager",
                      "stat_prefix": "services",
                      "stream_idle_timeout": "0s",
                      "max_request_headers_kb": %s,
                      "common_http_protocol_options": {"max_headers_count": %s},
                      "http_protocol_options": {
                        "accept_http_10": true,
                        "enable_trailers": true,
                        "allow_custom_methods": true,
                        "ignore_http_11_upgrade": [{"safe_regex": {"regex": %s}}]
                      },
                      "http2_protocol_options": {"allow_connect": true, "max_concurrent_streams": 100000},
                      "upgrade_configs": [{"upgrade_type": "websocket"}],
                      "server_header_transformation": "PASS_THROUGH",
                      "scheme_header_transformation": {"match_upstream": true},
                      "route_config": {
                        "validate_clusters": false,
                        "virtual_hosts": [{"name": "services", "domains": ["*"], "routes": [%s]}]
                      },
                      "http_filters": [%s, %s, {
                        "name": "envoy.filters.http.router",
                        "typed_config": {
                          "@type": "type.googleapis.com/envoy.extensions.filters.http.router.v3.Router",
                          "upstream_http_filters": [%s, %s, {
                            "name": "envoy.filters.http.upstream_codec",
                            "typed_config": {"@type": "type.googleapis.com/envoy.extensions.filters.http.upstream_codec.v3.UpstreamCodec"}
                          }]
                        }
                      }]
                    }
                  }]}]
                }""",
                EnvoyBootstrap.socket(address),
                ClusterSettings.MAX_HEADER_KIB,
                ClusterSettings.MAX_HEADERS,
                NOT_WEBSOCKET,
                route(),
                routerInstructions(),
                lua(promptKey()),
                bytesSent(),
                lua(AT_MOST_TWICE));
    }

    /**
     * These retries are of requests that no endpoint has seen, which is safe for any method. The last two go to the
     * standbys, if there are any, since a whole zone may be dead. Envoy's own timeout of 15 s would cut every stream short.
     */
    private static ObjectNode route() {
        return json("""
                {
                  "match": {
                    "prefix": "/",
                    "headers": [{"name": ":authority", "string_match": {"safe_regex": {"regex": %s}}, "invert_match": true}]
                  },
                  "request_body_buffer_limit": %s,
                  "route": {
                    "inline_cluster_specifier_plugin": {"extension": {
                      "name": "envoy.router.cluster_specifier_plugin.lua",
                      "typed_config": {
                        "@type": "type.googleapis.com/envoy.extensions.router.cluster_specifiers.lua.v3.LuaConfig",
                        "source_code": {"inline_string": %s}
                      }
                    }},
                    "timeout": "0s",
                    "max_stream_duration": {"grpc_timeout_header_max": "0s"},
                    "retry_policy": {
                      "retry_on": "connect-failure,refused-stream,reset-before-request",
                      "num_retries": 3,
                      "host_selection_retry_max_attempts": 16,
                      "retry_host_predicate": [{
                        "name": "envoy.retry_host_predicates.previous_hosts",
                        "typed_config": {
                          "@type": "type.googleapis.com/envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate"
                        }
                      }],
                      "retry_priority": {
                        "name": "envoy.retry_priorities.previous_priorities",
                        "typed_config": {
                          "@type": "type.googleapis.com/envoy.extensions.retry.priority.previous_priorities.v3.PreviousPrioritiesConfig",
                          "update_frequency": 2
                        }
                      }
                    }
                  }
                }""", XDS_HOST, MAX_RETRIED_BODY_BYTES, CLUSTER_OF_HOST);
    }

    /**
     * What one route for all services cannot say, in headers that the router reads and removes. An empty value sets none.
     *
     * <ul>
     *   <li>The service's timeout. Only the router's own covers every retry, and counts towards ejection.
     *   <li>A WebSocket outlives that timeout, since its request has been answered.
     *   <li>A request that changes nothing is retried once if its connection breaks, as one does whenever a backend closes it for
     *       being idle just as Envoy uses it.
     *   <li>The service is keyed by prompts. That one is for the next filter, and no caller may set it.
     * </ul>
     */
    private static ObjectNode routerInstructions() {
        return json(
                """
                {
                  "name": "envoy.filters.http.header_mutation",
                  "typed_config": {
                    "@type": "type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation",
                    "mutations": {"request_mutations": [%s, %s, %s, {"remove": "x-evenkeel-prompt"}, %s]}
                  }
                }""",
                header(
                        "x-envoy-upstream-rq-timeout-ms",
                        "CLUSTER_METADATA(" + ClusterSettings.METADATA + ":" + ClusterSettings.TIMEOUT_METADATA + ")"),
                header("x-envoy-upstream-stream-duration-ms", "CEL('upgrade' in request.headers ? '0' : '')"),
                header("x-envoy-retry-on", "CEL(request.method in ['GET', 'HEAD', 'OPTIONS'] ? 'reset' : '')"),
                header(
                        "x-evenkeel-prompt",
                        "CLUSTER_METADATA(" + ClusterSettings.METADATA + ":" + AffinitySettings.PROMPT_METADATA + ")"));
    }

    private static ObjectNode bytesSent() {
        String retries = "CLUSTER_METADATA(" + ClusterSettings.METADATA + ":" + ClusterSettings.RETRIES_METADATA + ")";
        return json("""
                {
                  "name": "envoy.filters.http.header_mutation",
                  "typed_config": {
                    "@type": "type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation",
                    "mutations": {"request_mutations": [%s]}
                  }
                }""", header("x-evenkeel-sent", "UPSTREAM_HEADER_BYTES_SENT%:%" + retries));
    }

    private static String promptKey() {
        try {
            return Resources.toString(Resources.getResource(EnvoyListener.class, "prompt-key.lua"), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static ObjectNode lua(String script) {
        return json("""
                {
                  "name": "envoy.filters.http.lua",
                  "typed_config": {
                    "@type": "type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua",
                    "default_source_code": {"inline_string": %s}
                  }
                }""", script);
    }

    private static ObjectNode header(String name, String command) {
        return json("""
                {"append": {"header": {"key": %s, "value": %s}, "append_action": "OVERWRITE_IF_EXISTS_OR_ADD"}}""", name, "%" + command + "%");
    }
}
