package io.evenkeel.core.xds;

import io.evenkeel.control.routing.Selector;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.pcollections.PMap;

/**
 * Every service as this worker knows it. Immutable and swapped whole, so a response never mixes two states, and no
 * lock spans services.
 *
 * @param version every change up to this one is included; a table may be newer
 * @param inGracePeriod whether the store is so new to this worker that services which clients use may not have registered yet
 * @param services shares all but its changes with the last catalog's, since copying every service for each change would
 *     be quadratic
 * @param unknown services that exist, but whose table this worker has never been able to read
 */
record Catalog(
        XdsVersion version, boolean inGracePeriod, PMap<String, ServiceResources> services, Set<String> unknown) {
    @Nullable
    EncodedResource find(ResourceType type, String name, ClientNode client) {
        if (type == ResourceType.SECRET) {
            return Secrets.find(name, version);
        }
        ServiceResources service = services.get(Selector.serviceOf(name));
        return service == null ? null : service.get(type, name, client);
    }

    Set<String> names() {
        return services.keySet();
    }

    boolean has(String name) {
        return services.containsKey(Selector.serviceOf(name));
    }

    boolean isUnknown(String name) {
        return unknown.contains(Selector.serviceOf(name));
    }

    /** Whether its tables are from the store of this identity. */
    boolean isOf(@Nullable String store) {
        return version.identity().equals(store);
    }
}
