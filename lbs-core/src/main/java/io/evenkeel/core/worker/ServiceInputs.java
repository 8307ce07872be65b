package io.evenkeel.core.worker;

import io.evenkeel.api.ServiceConfig;
import io.evenkeel.sources.OptIns;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the worker's watches say of one service, apart from its table.
 *
 * @param file null if the service has none
 * @param shards the labels that select each shard that clients ask for
 */
record ServiceInputs(
        String service,
        @Nullable ServiceConfig file,
        OptIns.Verdict optIn,
        StoredDrains drains,
        Set<Map<String, String>> shards) {

    /** A file that lists the endpoints wins over an opt-in. One that only tunes the service does not. */
    ServiceConfig config(boolean optedIn) {
        ServiceConfig given = file == null ? ServiceConfig.defaults(service) : file;
        return optedIn && !given.hasList() ? given.withDiscovery(new ServiceConfig.Discovery.OptedIn()) : given;
    }

    ServiceInputs withFile(ServiceConfig other) {
        return new ServiceInputs(service, other, optIn, drains, shards);
    }
}
