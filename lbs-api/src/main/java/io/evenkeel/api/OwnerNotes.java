package io.evenkeel.api;

import com.google.common.collect.ImmutableSortedSet;
import java.util.Map;
import java.util.Set;

/**
 * What a table was made from. The next owner compares it with what it finds, to learn what changed while nobody owned the
 * service. Clients see none of it.
 *
 * @param hasFile whether the service had a file
 * @param listSource the {@link ServiceConfig.Discovery#source} that listed the endpoints; empty if they joined by reporting
 * @param hadClients whether a client has been seen to follow the service. It is kept up only for one without a file.
 * @param drainedInstances for each drain of a pod, that pod's {@link DiscoveredEndpoint#fingerprint}
 * @param unhealthy the endpoints that a health check keeps out of rotation
 * @param optInSettings the last good settings that its opt-in carried, as JSON that only an owner reads; or empty
 */
public record OwnerNotes(
        boolean hasFile,
        String listSource,
        boolean hadClients,
        Map<Address, Integer> drainedInstances,
        Set<Address> unhealthy,
        String optInSettings) {
    public static final OwnerNotes NONE = new OwnerNotes(false, "", false, Map.of(), Set.of(), "");

    public OwnerNotes {
        drainedInstances = Map.copyOf(drainedInstances);
        unhealthy = ImmutableSortedSet.copyOf(unhealthy);
    }
}
