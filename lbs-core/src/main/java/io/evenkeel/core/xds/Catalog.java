package io.evenkeel.core.xds;

import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Every service as this worker knows it. Immutable and swapped whole, so a response never mixes two states, and no
 * lock spans services.
 *
 * @param version every change up to this one is included; a table may be newer
 * @param young whether the store is so new to this worker that services which clients use may not have registered yet
 */
record Catalog(Version version, boolean young, Map<String, ServiceResources> services) {
    @Nullable
    Resource find(ResourceType type, String name, Client client) {
        ServiceResources service = services.get(name);
        return service == null ? null : service.get(type, client);
    }

    Set<String> names() {
        return services.keySet();
    }

    boolean isBehind(Version held) {
        return !isForeign(held) && held.revision() > version.revision();
    }

    boolean isForeign(Version held) {
        return !held.identity().equals(version.identity());
    }
}
