package io.evenkeel.app.cli.bootstrap;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.evenkeel.api.HostPort;
import java.util.Optional;

/**
 * What every kind of client must know: where the control plane is, who it is itself, and how it proves that. Files are
 * named as the client will see them, and are never opened here.
 *
 * @param zone empty if the client has none
 */
public record XdsClient(HostPort xds, String nodeId, String zone, Optional<Tls> tls, Optional<String> tokenFile) {
    record Tls(String caFile, Optional<CertificateFiles> identity) {}

    record CertificateFiles(String certificateFile, String keyFile) {}

    /** A client with no zone and no credentials. */
    public static XdsClient plain(HostPort xds, String nodeId) {
        return new XdsClient(xds, nodeId, "", Optional.empty(), Optional.empty());
    }

    /** Envoy and gRPC spell their node alike. */
    ObjectNode node() {
        ObjectNode node = JsonTemplate.json("{\"id\": %s}", nodeId);
        // grpc-js refuses a node without a locality.
        ObjectNode locality = node.putObject("locality");
        if (!zone.isEmpty()) {
            locality.put("zone", zone);
        }
        return node;
    }
}
