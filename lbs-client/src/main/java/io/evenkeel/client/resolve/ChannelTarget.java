package io.evenkeel.client.resolve;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * What a channel's target says.
 *
 * @param name the service's, perhaps with labels
 */
record ChannelTarget(String name, String service, Optional<URI> fallback, Optional<ControlPlane.Builder> controlPlane) {
    private static final Set<String> PARAMETERS = Set.of("fallback", "node_id", "zone");
    private static final Pattern SCHEME = Pattern.compile("[a-zA-Z][a-zA-Z0-9+.-]*:/");

    /** The control plane ends a stream over a longer name, and the process's other channels share that stream. */
    private static final int MAX_NAME_LENGTH = 1024;

    static ChannelTarget parse(URI uri) {
        String name = Strings.nullToEmpty(uri.getPath()).replaceFirst("^/", "");
        String service = Names.requireName("service", name.split("~", 2)[0]);
        if (name.length() > MAX_NAME_LENGTH) {
            throw new InvalidValueException("service", name, "at most " + MAX_NAME_LENGTH + " characters");
        }
        Map<String, String> query = query(uri);
        Optional<ControlPlane.Builder> controlPlane = Optional.ofNullable(uri.getAuthority())
                .map(authority -> ControlPlane.at("dns:///" + HostPort.parse("target", authority))
                        .zone(query.getOrDefault("zone", "")));
        if (query.containsKey("node_id")) {
            controlPlane.ifPresent(builder -> builder.nodeId(query.get("node_id")));
        }
        return new ChannelTarget(
                name, service, Optional.ofNullable(query.get("fallback")).map(ChannelTarget::fallback), controlPlane);
    }

    private static Map<String, String> query(URI uri) {
        Map<String, String> query = new HashMap<>();
        for (String pair : Splitter.on('&').omitEmptyStrings().split(Strings.nullToEmpty(uri.getRawQuery()))) {
            String[] parts = pair.split("=", 2);
            if (parts.length < 2
                    || !PARAMETERS.contains(parts[0])
                    || query.put(parts[0], URLDecoder.decode(parts[1], StandardCharsets.UTF_8)) != null) {
                throw new InvalidValueException("target", pair, "fallback=, node_id= or zone=, each at most once");
            }
        }
        return query;
    }

    /** As in gRPC, a target without a scheme is a name for DNS. */
    private static URI fallback(String text) {
        try {
            if (SCHEME.matcher(text).lookingAt()) {
                return new URI(text);
            }
            return new URI("dns", "", "/" + HostPort.parse("fallback", text), null);
        } catch (URISyntaxException e) {
            throw new InvalidValueException("fallback", text, "HOST:PORT, or a gRPC target such as dns:///HOST:PORT");
        }
    }
}
