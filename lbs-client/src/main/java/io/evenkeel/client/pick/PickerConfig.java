package io.evenkeel.client.pick;

import io.evenkeel.api.AffinitySettings;
import io.evenkeel.api.ClusterSettings;
import io.evenkeel.api.LibraryNames;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a service config says to a picker.
 *
 * @param maxRequests the limit on calls in flight, if there is one
 */
record PickerConfig(@Nullable Integer maxRequests, @Nullable AffinitySettings affinity) {
    static final PickerConfig NONE = new PickerConfig(null, null);

    /** Throws {@link IllegalArgumentException} for a kind of key or of hash that this release does not know. */
    static PickerConfig of(Map<String, ?> json) {
        return new PickerConfig(
                json.get(ClusterSettings.MAX_REQUESTS_KEY) instanceof Number limit ? limit.intValue() : null,
                json.get(LibraryNames.AFFINITY_KEY) instanceof String key
                        ? new AffinitySettings(
                                AffinitySettings.KeySource.valueOf(key),
                                String.valueOf(json.get(LibraryNames.AFFINITY_NAME)),
                                AffinitySettings.Hash.valueOf(String.valueOf(json.get(LibraryNames.AFFINITY_HASH))),
                                Boolean.TRUE.equals(json.get(LibraryNames.AFFINITY_SPILLING)))
                        : null);
    }
}
