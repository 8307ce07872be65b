package io.evenkeel.sources.dial;

import com.google.common.net.InetAddresses;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClusterSettings;
import java.util.Optional;

/**
 * Where and how to reach one of an endpoint's ports.
 *
 * @param serverName what its certificate must name, which may be its IP address; empty for plaintext
 */
public record Destination(Address address, Optional<String> serverName, boolean http2) {
    /** The endpoint's own port is called as clients call it. Another is taken to be a plain HTTP/1.1 port for operators. */
    public static Destination of(Address endpoint, int port, Optional<Boolean> tls, ClusterSettings cluster) {
        boolean own = port == endpoint.port();
        String name = cluster.tls().map(ClusterSettings.Tls::serverName).orElse(endpoint.ip());
        return new Destination(
                own ? endpoint : Address.of(InetAddresses.forString(endpoint.ip()), port),
                tls.orElse(own && cluster.tls().isPresent()) ? Optional.of(name) : Optional.empty(),
                own && cluster.protocol() == ClusterSettings.Protocol.HTTP2);
    }

    public String url(String path) {
        return (serverName.isPresent() ? "https://" : "http://") + address + path;
    }
}
