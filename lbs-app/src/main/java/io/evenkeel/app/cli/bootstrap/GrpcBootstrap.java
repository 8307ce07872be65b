package io.evenkeel.app.cli.bootstrap;

import static io.evenkeel.app.cli.bootstrap.JsonTemplate.json;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.evenkeel.api.ClusterSettings;
import io.evenkeel.api.HostPort;

/** The file that {@code GRPC_XDS_BOOTSTRAP} names: gRFC A27, with A65 for TLS and A97 for a token. */
public final class GrpcBootstrap {
    private GrpcBootstrap() {}

    public static ObjectNode of(XdsClient client) {
        HostPort xds = client.xds();
        // Without a scheme, gRPC would take a host called "xds" or "unix" for one.
        String target = (xds.literal().isPresent() ? "" : "dns:///") + xds;
        // A removed service's endpoints are emptied in any case. Had grpc-js seen its listener deleted, it would take
        // the same listener for no news when the service returned.
        ObjectNode server = json(
                """
                {"server_uri": %s, "channel_creds": [%s], "server_features": ["xds_v3", "ignore_resource_deletion"]}""", target, client.tls().map(GrpcBootstrap::tls).orElseGet(() -> json("{\"type\": \"insecure\"}")));
        client.tokenFile().ifPresent(file -> server.putArray("call_creds").add(json("""
                {"type": "jwt_token_file", "config": {"jwt_token_file": %s}}""", file)));
        return json("""
                {"xds_servers": [%s], "node": %s}""", server, client.node());
    }

    /** gRFC A29: a cluster names a provider, and only the client's own bootstrap says where the files are. */
    static ObjectNode providers(XdsClient.Tls tls) {
        return json(
                "{%s: {\"plugin_name\": \"file_watcher\", \"config\": %s}}",
                ClusterSettings.Tls.DEFAULT_GRPC_PROVIDER, files(tls).put("refresh_interval", "60s"));
    }

    private static ObjectNode tls(XdsClient.Tls tls) {
        return json("{\"type\": \"tls\", \"config\": %s}", files(tls));
    }

    private static ObjectNode files(XdsClient.Tls tls) {
        ObjectNode files = json("{\"ca_certificate_file\": %s}", tls.caFile());
        tls.identity()
                .ifPresent(identity -> files.put("certificate_file", identity.certificateFile())
                        .put("private_key_file", identity.keyFile()));
        return files;
    }
}
