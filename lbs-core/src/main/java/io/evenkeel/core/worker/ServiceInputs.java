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
 * @param optInSettings null if its opt-in carries none
 * @param shards the labels that select each shard that clients ask for
 */
record ServiceInputs(
        String service,
        @Nullable ServiceConfig file,
        OptIns.Verdict optIn,
        OptIns.@Nullable Settings optInSettings,
        StoredDrains drains,
        Set<Map<String, String>> shards) {

    /**
     * A file that lists the endpoints wins over an opt-in. One that only tunes the service wins over the opt-in's settings.
     *
     * @param carried the last good ones of those, if any
     */
    ServiceConfig config(boolean optedIn, @Nullable ServiceConfig carried) {
        ServiceConfig given =
                file != null ? file : optedIn && carried != null ? carried : ServiceConfig.defaults(service);
        return optedIn && !given.hasList() ? given.withDiscovery(new ServiceConfig.Discovery.OptedIn()) : given;
    }

    ServiceInputs withFile(ServiceConfig other) {
        return new ServiceInputs(service, other, optIn, optInSettings, drains, shards);
    }
}
