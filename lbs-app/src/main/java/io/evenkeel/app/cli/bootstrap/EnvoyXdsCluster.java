package io.evenkeel.app.cli.bootstrap;

import static io.evenkeel.app.cli.bootstrap.EnvoyBootstrap.XDS_CLUSTER;
import static io.evenkeel.app.cli.bootstrap.JsonTemplate.json;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.SecretNames;
import java.util.Locale;

/** The cluster by which Envoy reaches the control plane. It holds the paths of credentials, and follows their renewal. */
final class EnvoyXdsCluster {
    /** Without ADS each cluster has a stream of its own, and Envoy's limits of 1,024 would leave the rest empty. */
    private static final int MAX_STREAMS = 1_000_000;

    /** Envoy's own injector reads a file once. This reads it as each stream begins, which is seldom. */
    private static final String ADD_TOKEN = """
            function envoy_on_request(request)
              local file = assert(io.open('PATH'))
              local token = file:read('*a'):match('%S+')
              file:close()
              request:headers():replace('authorization', 'Bearer ' .. token)
            end
            function envoy_on_response() end
            """;

    private EnvoyXdsCluster() {}

    static ObjectNode of(XdsClient client) {
        // Pings find a control plane that vanished without closing. It permits one every 10 s.
        ObjectNode http = json("""
                {
                  "@type": "type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions",
                  "explicit_http_config": {
                    "http2_protocol_options": {
                      "max_concurrent_streams": %s,
                      "connection_keepalive": {"interval": "30s", "timeout": "10s"}
                    }
                  }
                }""", MAX_STREAMS);
        client.tokenFile().ifPresent(file -> http.setAll(tokenFilters(file)));
        ObjectNode cluster = json("""
                {
                  "name": %1$s,
                  "connect_timeout": "5s",
                  "circuit_breakers": {"thresholds": [{"max_requests": %4$s, "max_pending_requests": %4$s}]},
                  "load_assignment": {"cluster_name": %1$s, "endpoints": [{"lb_endpoints": [{"endpoint": {"address": %2$s}}]}]},
                  "typed_extension_protocol_options": {"envoy.extensions.upstreams.http.v3.HttpProtocolOptions": %3$s}
                }""", XDS_CLUSTER, EnvoyBootstrap.socket(client.xds()), http, MAX_STREAMS);
        if (client.xds().literal().isEmpty()) {
            // Envoy would otherwise use IPv6 alone for a name that has both kinds of address, such as localhost.
            cluster.put("type", "STRICT_DNS").put("dns_lookup_family", "V4_PREFERRED");
        }
        client.tls().ifPresent(tls -> {
            cluster.set("transport_socket", transportSocket(client.xds(), filesAtStart(client.xds(), tls)));
            addRenewal(cluster, client.xds(), tls);
        });
        return cluster;
    }

    /**
     * Envoy reloads only the files that an xDS secret names, and needs the files to fetch the secret. So the control plane is
     * listed twice: first with the files as they were at the start, and as a standby with the secrets. Once the old ones no
     * longer connect, their entry is ejected.
     */
    private static void addRenewal(ObjectNode cluster, HostPort xds, XdsClient.Tls tls) {
        ObjectNode match = json("{\"files\": \"renewed\"}");
        cluster.withArray("/load_assignment/endpoints").add(json("""
                {"priority": 1, "lb_endpoints": [{
                  "endpoint": {"address": %s},
                  "metadata": {"filter_metadata": {"envoy.transport_socket_match": %s}}
                }]}""", EnvoyBootstrap.socket(xds), match));
        cluster.setAll(json("""
                {
                  "transport_socket_matches": [{"name": "renewed", "match": %s, "transport_socket": %s}],
                  "outlier_detection": {
                    "consecutive_5xx": 1,
                    "max_ejection_percent": 100,
                    "interval": "5s",
                    "base_ejection_time": "10s",
                    "max_ejection_time": "30s"
                  }
                }""", match, transportSocket(xds, renewedFiles(xds, tls))));
    }

    private static ObjectNode filesAtStart(HostPort xds, XdsClient.Tls tls) {
        ObjectNode files = json("{\"validation_context\": %s}", expectingName(xds));
        files.withObject("/validation_context/trusted_ca").put("filename", tls.caFile());
        tls.identity()
                .ifPresent(identity -> files.putArray("tls_certificates")
                        .add(json("""
                        {"certificate_chain": {"filename": %s}, "private_key": {"filename": %s}}""", identity.certificateFile(), identity.keyFile())));
        return files;
    }

    private static ObjectNode renewedFiles(HostPort xds, XdsClient.Tls tls) {
        ObjectNode secrets = json("""
                {"combined_validation_context": {"default_validation_context": %s, "validation_context_sds_secret_config": %s}}""", expectingName(xds), secret(SecretNames.authority(tls.caFile())));
        tls.identity()
                .ifPresent(identity -> secrets.putArray("tls_certificate_sds_secret_configs")
                        .add(secret(SecretNames.identity(identity.certificateFile(), identity.keyFile()))));
        return secrets;
    }

    /** It comes through the cluster that waits for it, so that must not wait. Not by ADS, which a user may leave out. */
    private static ObjectNode secret(String name) {
        return json("""
                {"name": %s, "sds_config": {
                  "initial_fetch_timeout": "0.001s",
                  "api_config_source": {"api_type": "GRPC", "grpc_services": [{"envoy_grpc": {"cluster_name": %s}}]}
                }}""", name, XDS_CLUSTER);
    }

    /** Unless it is told the name to expect, Envoy accepts any certificate that the authority signed. */
    private static ObjectNode expectingName(HostPort xds) {
        return json("""
                {"match_typed_subject_alt_names": [{"san_type": %s, "matcher": {"exact": %s}}]}""", xds.literal().isEmpty() ? "DNS" : "IP_ADDRESS", xds.host());
    }

    private static ObjectNode transportSocket(HostPort xds, ObjectNode files) {
        ObjectNode context = json("""
                {
                  "@type": "type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext",
                  "common_tls_context": {"alpn_protocols": ["h2"], "tls_params": {"tls_maximum_protocol_version": "TLSv1_3"}}
                }""");
        context.withObject("/common_tls_context").setAll(files);
        if (xds.literal().isEmpty()) {
            context.put("sni", xds.host());
        }
        return json("{\"name\": \"envoy.transport_sockets.tls\", \"typed_config\": %s}", context);
    }

    private static ObjectNode tokenFilters(String file) {
        return json("""
                {"http_filters": [
                  {
                    "name": "envoy.filters.http.lua",
                    "typed_config": {
                      "@type": "type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua",
                      "default_source_code": {"inline_string": %s}
                    }
                  },
                  {
                    "name": "envoy.filters.http.upstream_codec",
                    "typed_config": {
                      "@type": "type.googleapis.com/envoy.extensions.filters.http.upstream_codec.v3.UpstreamCodec"
                    }
                  }
                ]}""", ADD_TOKEN.replace("PATH", escapeForLua(file)));
    }

    private static String escapeForLua(String text) {
        StringBuilder escaped = new StringBuilder();
        for (byte b : text.getBytes(UTF_8)) {
            boolean plain = b >= ' ' && b != '\'' && b != '\\';
            escaped.append(plain ? Character.toString(b) : String.format(Locale.ROOT, "\\%03d", b & 0xff));
        }
        return escaped.toString();
    }
}
