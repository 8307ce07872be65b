package io.evenkeel.core.xds;

import io.envoyproxy.controlplane.cache.Resources;
import java.util.Arrays;
import java.util.Optional;

/** The resources that each service has, in the order in which the protocol wants updates sent. */
public enum ResourceType {
    CLUSTER(Resources.V3.CLUSTER_TYPE_URL, true),
    ASSIGNMENT(Resources.V3.ENDPOINT_TYPE_URL, false),
    LISTENER(Resources.V3.LISTENER_TYPE_URL, true),
    ROUTE(Resources.V3.ROUTE_TYPE_URL, false);

    private final String url;
    private final boolean root;

    ResourceType(String url, boolean root) {
        this.url = url;
        this.root = root;
    }

    static Optional<ResourceType> of(String url) {
        return Arrays.stream(values()).filter(type -> type.url.equals(url)).findFirst();
    }

    String url() {
        return url;
    }

    /** A root type has a wildcard, and a state-of-the-world response deletes whatever it leaves out. */
    boolean isRoot() {
        return root;
    }
}
